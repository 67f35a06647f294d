# Take all the steps.
name: fixed
