"""Stopping early keeps the weights from before the network learned the noise."""

from functools import partial

from regexp.results.merged import Merged
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import Plot
from regexp.views.report.fits import learning
from regexp.wording import amount


def lesson(merged: Merged) -> Lesson | None:
    rows = merged.sound
    fixed = rows["stopping"] == "fixed"
    if sorted(fixed) != [False, True] or rows.loc[~fixed, "restored_step"].isna().any():
        return None
    whole, stopped = rows[fixed].iloc[0], rows[~fixed].iloc[0]
    history = merged.about("history", whole)
    lowest = history.iloc[int(history["holdout_loss"].argmin())]
    if whole["holdout_loss"] > CLEARLY * lowest["holdout_loss"]:
        course = (
            f"Left to run, the network overfits: its holdout loss is least near step "
            f"{lowest['step']:,.0f}, at {amount(lowest['holdout_loss'])}, and ends at "
            f"{amount(whole['holdout_loss'])}, while its training loss falls to "
            f"{amount(whole['train_loss'])}."
        )
    else:
        course = (
            "Here the network does not overfit: its holdout loss ends near its lowest, at "
            f"{amount(whole['holdout_loss'])}."
        )
    text = (
        f"{course} Early stopping, which never sees the holdout, halts at step "
        f"{stopped['steps']:,.0f} and restores step {stopped['restored_step']:,.0f}, for a holdout "
        f"loss of {amount(stopped['holdout_loss'])}."
    )
    reading = (
        "The rule watches a stopping set taken from the training rows, waits while that gets no "
        "better, and goes back to its best step."
    )
    draw = partial(learning, merged, rows)
    return Lesson(text, Plot("learning", "With and without early stopping", reading, draw))
