"""What `regexp train` accepts."""

from regexp.studies.shared.rules import Rules


class Train(Rules):
    purpose = "Fit at the given strengths."


RULES = Train()
