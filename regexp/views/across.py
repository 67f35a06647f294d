"""`show --by method --across dataset`: methods ranked over data sets, or any key over another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from regexp.errors import UserError, suggestion
from regexp.results.merged import Merged
from regexp.results.tables import NUMBER
from regexp.statistics import ranks
from regexp.views.averages import Mean, mean_of
from regexp.views.repeats import without_repeats
from regexp.wording import listed, number, plain, setting

SCORES = (
    *("holdout_loss", "cv_loss", "holdout_rmse", "holdout_mae", "holdout_error", "holdout_nll"),
    *("holdout_brier", "expected_loss", "bias2_plus_noise", "variance"),
)
SEEDS = ("seed", "holdout.seed", "dataset.seed")
FAILED = Mean(np.inf, np.nan)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`rows` of results, each with its `entrant` (as a rule a method) and `block` (a data set)."""

    merged: Merged
    rows: pd.DataFrame
    by: Sequence[str]
    across: Sequence[str]
    score: str
    reference: str

    @property
    def blocks_name(self) -> str:
        return "data sets" if "dataset" in self.across else f"values of {listed(self.across)}"

    @cached_property
    def cells(self) -> dict[tuple[str, str], pd.DataFrame]:
        groups = self.rows.groupby(["block", "entrant"], sort=False)
        return {(str(block), str(entrant)): rows for (block, entrant), rows in groups}

    @cached_property
    def means(self) -> dict[tuple[str, str], Mean]:
        """Over the seeds. One that failed is not averaged away: it puts its method last."""
        return {
            cell: mean_of(self.merged, rows, self.score)
            if rows["status"].eq("ok").all()
            else FAILED
            for cell, rows in self.cells.items()
        }

    @cached_property
    def losses(self) -> pd.DataFrame:
        """(blocks, entrants), with a gap where one was not run."""
        values = pd.Series({cell: mean.value for cell, mean in self.means.items()}).unstack()
        return values.loc[self.rows["block"].unique(), self.rows["entrant"].unique()]

    @cached_property
    def block_ranks(self) -> pd.DataFrame:
        """Among the entrants that were run on every block."""
        complete = self.losses.dropna(axis="columns")
        return pd.DataFrame(ranks.ranks(complete.to_numpy()), complete.index, complete.columns)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each entrant, under its label, and the best first."""
        keys = self.rows.drop_duplicates("entrant").set_index("entrant")[list(self.by)]
        table = keys.assign(n=self.losses.count(), mean_rank=self.block_ranks.mean())
        table = table.join(pd.DataFrame(map(self._against_reference, table.index), table.index))
        tested = table["p_value"].notna()
        table.loc[tested, "p_value"] = ranks.holm(table.loc[tested, "p_value"].to_numpy())
        return table.sort_values(["mean_rank", "relative_loss"], kind="stable")

    def _against_reference(self, entrant: str) -> dict[str, float]:
        own, reference = self.losses[[entrant, self.reference]].dropna().to_numpy().T
        ratio, low, high = ranks.relative_loss(own, reference)
        testable = entrant != self.reference and len(own) > 1
        return {
            "wins": int((own < reference).sum()),
            "losses": int((own > reference).sum()),
            "relative_loss": ratio,
            "relative_low": low,
            "relative_high": high,
            "p_value": ranks.signed_rank_p(own, reference) if testable else np.nan,
        }

    def leads(self, block: str, entrant: str) -> bool:
        """Whether it is the best on a block, or within one paired standard error of the best."""
        losses = self.losses.loc[block].dropna()
        if not np.isfinite(losses.get(entrant, np.inf)):
            return False
        if losses[entrant] == losses.min():
            return True
        best = self.cells[block, str(losses.idxmin())].groupby("seeds")[self.score].mean()
        rows = self.cells[block, entrant]
        rows = rows.assign(gap=rows[self.score] - rows["seeds"].map(best)).dropna(subset="gap")
        gap = mean_of(self.merged, rows, "gap")
        return bool(gap.value <= gap.se)


def comparison(
    merged: Merged,
    rows: pd.DataFrame,
    by: Sequence[str],
    across: Sequence[str],
    score: str | None = None,
    reference: str | None = None,
) -> Comparison:
    if shared := set(by) & set(across):
        raise UserError(f"{shared.pop()} is in both --by and --across. Leave it out of one.")
    score = score or ("holdout_loss" if rows["holdout_loss"].count() else "cv_loss")
    # A job that failed as a whole has no method, and so counts against none.
    rows = rows[rows["status"].ne("failed") | rows[list(by)].notna().all(axis="columns")]
    rows = without_repeats(
        merged, rows[rows[score].notna() | rows["status"].ne("ok")], [*by, *across]
    )
    if not rows[score].count():
        raise UserError(f"No row has a {score} to compare. Name another score with --columns.")
    seeds = pd.concat([merged.job_values(rows, key) for key in SEEDS], axis="columns")
    rows = rows.assign(
        entrant=_labels(rows, by),
        block=_labels(rows, across),
        seeds=[repr(values) for values in seeds.to_numpy().tolist()],
    )
    entrants = list(rows["entrant"].unique())
    if len(entrants) < 2:
        raise UserError(f"--by {','.join(by)} has one value here, so there is nothing to rank.")
    if reference is None:
        given = merged.record(rows.iloc[0])["config"]["reference"]
        reference = next(name for name in (given, "none", *entrants) if name in entrants)
    return Comparison(merged, rows, by, across, score, _entrant(reference, entrants))


def _entrant(reference: str, entrants: Sequence[str]) -> str:
    """The one that is named by its label or, as 0.1 names alpha=0.1, by its value."""
    for name in entrants:
        if reference in (name, name.partition("=")[2]):
            return name
    hint = suggestion(reference, entrants) or f" There are: {listed(entrants)}."
    raise UserError(f"--reference {reference} is not a value of --by.{hint}")


def _labels(rows: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """A name stands alone, where a number or a list has its key."""
    values = rows[keys[0]].map(number)
    names = [text and not (NUMBER.fullmatch(text) or text.startswith("[")) for text in values]
    if len(keys) == 1 and all(names):
        return values
    return rows.apply(lambda row: setting(row, keys, figures=12) or "null", axis="columns")


def verdict(compared: Comparison) -> Iterator[str]:
    table, n_blocks = compared.table, len(compared.losses)
    if table["mean_rank"].count() > 1:
        yield _leader(compared)
    yield _significance(compared)
    if partial := list(table.index[table["n"] < n_blocks]):
        yield (
            f"Not run on all {n_blocks} {compared.blocks_name}, and so without a rank: "
            f"{listed(partial)}."
        )
    if failed := [cell for cell, mean in compared.means.items() if mean is FAILED]:
        cells = listed(f"{entrant} on {block}" for block, entrant in failed)
        yield f"Counted as last, because some seed gave no result: {cells}."


def _leader(compared: Comparison) -> str:
    table, reference = compared.table, compared.reference
    first = table.iloc[0]
    leaders = list(table.index[table["mean_rank"] == first["mean_rank"]])
    text = (
        f"Across {len(compared.losses)} {compared.blocks_name}, {listed(leaders)} "
        f"{'has' if len(leaders) == 1 else 'share'} the best mean rank, {first['mean_rank']:.2f}."
    )
    if first.name == reference or pd.isna(first["relative_low"]):
        return text
    ratio, low, high = (f"{first[f'relative_{end}']:.3f}" for end in ("loss", "low", "high"))
    wins = f"{first['wins']:.0f} of {first['n']:.0f}"
    return (
        f"{text} The {compared.score} of {first.name} is {ratio} times that of {reference} (95% "
        f"interval {low} to {high}, uncorrected), and lower on {wins}."
    )


def _significance(compared: Comparison) -> str:
    table, reference = compared.table, plain(compared.reference)
    n_comparisons, n_blocks = len(table) - 1, len(compared.losses)
    if n_blocks < (needed := ranks.fewest_data_sets(n_comparisons)):
        comparisons = "one comparison" if n_comparisons == 1 else f"{n_comparisons} comparisons"
        return (
            f"There are too few {compared.blocks_name} to tell: for {comparisons} with "
            f"{reference}, the signed-rank test needs at least {needed}, and has {n_blocks}."
        )
    clear = table[table["p_value"] <= ranks.LEVEL]
    better = clear["wins"] > clear["losses"]
    groups = {"better than": clear.index[better], "worse than": clear.index[~better]}
    findings = [
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} {relation} {reference}"
        for relation, names in groups.items()
        if len(names)
    ]
    finding = "; ".join(findings) or f"no difference from {reference} is significant"
    return f"By the signed-rank test at 5%, with Holm's correction, {finding}."
