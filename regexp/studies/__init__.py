"""One folder for each command. This file imports nothing, so that help is instant."""

STUDIES = ("train", "cv", "compare", "bayes", "spectrum")
