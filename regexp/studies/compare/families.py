"""The kinds of network that the search for the lowest loss tries."""

from dataclasses import dataclass, field

from regexp.settings import Penalty, keys
from regexp.studies.compare import methods
from regexp.studies.shared.problem import Problem, Setting
from regexp.studies.shared.requirements import obstacle

# An L1 penalty does about as much as an L2 penalty with this many times its α.
L1_FACTOR = 4


@dataclass(frozen=True)
class Family:
    hidden: tuple[int, ...]
    activation: str
    bins: int = 0
    penalty: str = "l2"
    strengths: dict[str, float] = field(default_factory=dict)


# The most useful first, since a large table leaves time for only some.
FAMILIES = (
    Family((64,), "relu", bins=8),
    Family((64, 64), "silu"),
    Family((64, 64), "relu", strengths={"dropout": 0.15}),
    Family((64,), "relu", bins=8, penalty="l1"),
    Family((64,), "relu"),
    Family((64, 64), "relu", bins=16, strengths={"dropout": 0.3}),
    Family((64, 64), "silu", bins=8),
    Family((64,), "relu", bins=32, strengths={"input_dropout": 0.1}),
    Family((64,), "relu", penalty="l1"),
    Family((64,), "tanh"),
    Family((64,), "relu", bins=8, strengths={"mixup": 0.4}),
)


def starts(problem: Problem) -> list[Setting]:
    """One setting for each family that can apply, without its α. What the user set is held."""
    job, found = methods.plain(problem.job), []
    free = keys.option("model", job.model.name).keys() & {"hidden", "activation", "bins"}
    free = {name for name in free if f"model.{name}" not in job.overrides}
    for family in FAMILIES:
        model = job.model.model_copy(update={name: getattr(family, name) for name in free})
        listed = {name: (value,) for name, value in family.strengths.items()}
        own = job.model_copy(
            update={"model": model, "penalty": Penalty(name=family.penalty)} | listed
        )
        if not obstacle(problem, own):
            setting = Setting(own, method="candidate", steps=problem.steps(own))
            found.append(setting.moved(**family.strengths))
    return list(dict.fromkeys(found))


def described(setting: Setting) -> str:
    """As a colleague would say it."""
    model, words = setting.job.model, []
    if model.name == "mlp":
        words.append(f"{' + '.join(map(str, model.hidden))} {model.activation} units")
    else:
        words.append(f"the {model.name} model")
    if model.bins:
        words.append(f"on {model.bins} bins")
    strengths = {name: value for name, value in vars(setting.strengths).items() if value}
    used = [f"{setting.job.penalty.name} alpha={strengths.pop('alpha'):g}"]
    used += [f"{name}={value:g}" for name, value in strengths.items()]
    return f"{' '.join(words)}, with {', '.join(used)}, for {setting.steps:,} steps"
