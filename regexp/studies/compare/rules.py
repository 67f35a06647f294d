"""What `regexp compare` accepts."""

from collections.abc import Collection, Iterator

from regexp.errors import UserError, suggestion
from regexp.settings import STRENGTHS, Job, keys
from regexp.studies.shared.rules import Config, Rules

# The keys that belong to whichever penalties are compared.
PENALTY_KEYS = ("alpha", "lambda", "schedule", "penalty")
# The other keys that belong to one method, each with that method.
METHOD_OF = {
    **{name: name for name in STRENGTHS if name != "alpha"},
    "stopping": "early_stopping",
    "ensemble": "ensemble",
}


class Compare(Rules):
    purpose = "Tune every regularizer on the same folds, and rank them."
    own_keys = ("methods", "reference")
    chooses = True

    def completed(self, config: Config, given: Config, typed: Collection[str]) -> Config:
        """The methods, and the penalties among them. A penalty named on its own joins in."""
        listed, penalty, reference = config["methods"], given["penalty"], str(config["reference"])
        methods = [str(name) for name in (listed if isinstance(listed, list) else [listed])]
        if "penalty" in typed or penalty["name"] != "l2":
            methods = list(dict.fromkeys([*methods, penalty["name"]]))
        penalties = keys.options("penalty")
        singles = [*penalties, *METHOD_OF.values()]
        _require_method("reference", reference, singles)
        for name in methods:
            _require_method("methods", name, [*singles, "mix", "blend"])
        candidates = [
            keys.with_own_keys("penalty", penalty | {"name": name})
            for name in dict.fromkeys([*methods, reference])
            if name in penalties and name != "none"
        ]
        stopping = config["stopping"]
        if stopping["name"] == "fixed" and any(key.startswith("stopping.") for key in typed):
            # A rule's key asks for early stopping by the usual rule.
            stopping = keys.with_own_keys("stopping", given["stopping"] | {"name": "patience"})
        return config | {"methods": methods, "candidates": candidates, "stopping": stopping}

    def contradictions(self, job: Job) -> Iterator[str]:
        if job.ensemble == 1 and "ensemble" in job.methods:
            yield "ensemble=1 makes the method ensemble the same as none. Leave it out of methods."

    def why_unused(self, job: Job, key: str) -> str | None:
        group, _, rest = key.partition(".")
        if group == "penalty" and rest:
            leaf = rest.partition(".")[0]
            used = any(leaf in keys.option(group, each.name) for each in job.candidates)
        elif key == "steps" and isinstance(job.steps, tuple):
            used = "early_stopping" in (*job.methods, job.reference)
        elif key == "ensemble" and "blend" in job.methods:
            used = True
        elif group in PENALTY_KEYS:
            used = bool(job.candidates)
        else:
            used = group not in METHOD_OF or METHOD_OF[group] in (*job.methods, job.reference)
        return None if used else f"with methods=[{','.join(job.methods)}]"

    def uses(self, job: Job, key: str) -> bool:
        return key in (*PENALTY_KEYS, *METHOD_OF, "cv.points") or key.startswith("penalty.")


def _require_method(key: str, name: str, known: list[str]) -> None:
    if name not in known:
        hint = suggestion(name, known) or f" There are: {', '.join(known)}."
        raise UserError(f"{key}: {name} is not a single method.{hint}")


RULES = Compare()
