"""What `regexp cv` accepts."""

from regexp.studies.shared.rules import Rules


class CrossValidation(Rules):
    purpose = "Sweep the strengths, and choose among them by cross-validation."
    chooses = True


RULES = CrossValidation()
