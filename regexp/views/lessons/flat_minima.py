"""Noise on the weights leads to flatter minima."""

from functools import partial

from matplotlib.figure import Figure

from regexp.results.merged import Merged
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import BLUE, ORANGE, Plot, panels
from regexp.views.report.sweep import Sweep, sweep_of
from regexp.wording import amount, change, setting


def _figure(sweep: Sweep) -> Figure:
    figure, (left, right) = panels(2)
    sweep.line_(left, sweep.rows, "hessian_trace", None, color=BLUE, marker="o")
    sweep.label_(left, "trace of the curvature")
    left.set(title="Lower is flatter", ylim=(0, None))
    sweep.line_(right, sweep.rows, "holdout_loss", "holdout_se", color=ORANGE, marker="s")
    sweep.label_(right)
    right.set_title("On the holdout")
    return figure


def lesson(merged: Merged) -> Lesson | None:
    sweep = sweep_of(merged.sound.dropna(subset="hessian_trace"))
    if sweep is None or sweep.key != "weight_noise" or len(sweep.series) > 1:
        return None
    path, keys = sweep.rows, [sweep.key]
    quiet, best, loud = (path.iloc[at] for at in (0, int(path["holdout_loss"].argmin()), -1))
    flatter = CLEARLY * loud["hessian_trace"] < quiet["hessian_trace"]
    finding = "Weight noise finds flatter minima" if flatter else "Here noise finds nothing flatter"
    if quiet["holdout_loss"] < CLEARLY * best["holdout_loss"]:
        moral = "It does not help on the holdout"
    elif loud["holdout_loss"] > CLEARLY * best["holdout_loss"]:
        moral = "It helps only up to a point"
    else:
        moral = "It also helps on the holdout"
    text = (
        f"{finding}: up to {setting(loud, keys)}, the curvature's trace "
        f"{change(quiet['hessian_trace'], loud['hessian_trace'])}. {moral}: the loss starts at "
        f"{amount(quiet['holdout_loss'])}, is least at {setting(best, keys)} "
        f"({amount(best['holdout_loss'])}), and ends at {amount(loud['holdout_loss'])}."
    )
    reading = "Noise costs loss in proportion to the trace, so training under it seeks a low one."
    return Lesson(text, Plot("loss", "Flatness and loss", reading, partial(_figure, sweep)))
