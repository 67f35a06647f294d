"""A penalty trades variance for bias."""

from functools import partial

from regexp.results.merged import Merged
from regexp.studies.shared.conclusions import bias_column, bias_name
from regexp.views.lessons import CLEARLY, Lesson
from regexp.views.report.canvas import Plot
from regexp.views.report.paths import decomposition
from regexp.views.report.sweep import sweep_of
from regexp.wording import amount, change, number


def lesson(merged: Merged) -> Lesson | None:
    sweep = sweep_of(merged.sound.dropna(subset="variance"))
    if sweep is None or sweep.key != "alpha" or len(sweep.series) > 1:
        return None
    path, bias = sweep.rows, bias_column(sweep.rows)
    weak, best, strong = (path.iloc[at] for at in (0, int(path["expected_loss"].argmin()), -1))
    first, least, last = (row["expected_loss"] for row in (weak, best, strong))
    if min(first, last) > CLEARLY * least:
        text = (
            f"The expected loss is U-shaped. Up to alpha={number(best['alpha'])} it falls from "
            f"{amount(first)} to {amount(least)}, as variance "
            f"{change(weak['variance'], best['variance'])}; then it climbs to {amount(last)}, as "
            f"{bias_name(bias)} grows to {amount(strong[bias])}. The training loss cannot show "
            f"this: it {change(weak['train_loss'], best['train_loss'])} on the way down."
        )
    else:
        text = (
            f"The textbook's U does not appear here: the expected loss is {amount(first)} at the "
            f"weakest penalty, {amount(last)} at the strongest, and at least {amount(least)}."
        )
    reading = (
        "The expected loss is the sum of variance, bias² and noise. A stronger penalty lowers the "
        "first and raises the second."
    )
    draw = partial(decomposition, sweep)
    return Lesson(text, Plot("bias_variance", "Variance traded for bias", reading, draw))
