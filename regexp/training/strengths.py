"""Which regularizers a stack's strengths switch on."""

from collections.abc import Callable

from torch import Tensor

from regexp.training.averages import RunningAverage, WeightAverage
from regexp.training.constraints import MaxNorm
from regexp.training.noise import (
    Dropout,
    InputDropout,
    InputNoise,
    LabelSmoothing,
    Mixup,
    WeightNoise,
)
from regexp.training.penalties import PENALTIES
from regexp.training.regularizer import Context, Regularizer

# By the name of its field in `Strengths`; each is given that strength as (nets, 1).
Kinds = dict[str, Callable[[Context, Tensor], Regularizer]]
# These change the batch, so the members of a group must agree on them.
ON_BATCH: Kinds = {
    "mixup": Mixup,
    "input_dropout": InputDropout,
    "input_noise": InputNoise,
    "label_smoothing": LabelSmoothing,
}
ON_NETWORK: Kinds = {"dropout": Dropout, "weight_noise": WeightNoise}
AFTER_PENALTY: Kinds = {"max_norm": MaxNorm, "weight_average": WeightAverage}


def regularizers(context: Context) -> list[Regularizer]:
    """In the order in which they act. All networks of a stack have the same strengths on."""
    used = context.fits[0].strengths.besides_alpha()

    def switched_on(kinds: Kinds) -> list[Regularizer]:
        return [kinds[name](context, context.strength(name)) for name in kinds if name in used]

    penalties = PENALTIES[context.recipe.penalty.name](context)
    found = switched_on(ON_BATCH | ON_NETWORK) + penalties + switched_on(AFTER_PENALTY)
    # Stopping rules watch an average: the user's own, if there is one.
    watched = context.recipe.stopping.average and not context.optimizer.searches
    if watched and "weight_average" not in used:
        found.append(RunningAverage(context))
    return found
