import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import houses, saved

from regexp.results.merged import Merged
from regexp.views.across import comparison, verdict
from regexp.views.averages import to_average
from regexp.views.formats import to_markdown
from regexp.views.published import published

BRIEF = "steps=10 model.hidden=[4] resample=none baselines=[constant]"


def files(n):
    return ",".join(str(saved(houses(40, seed=at), f"t{at}.csv")) for at in range(n))


def test_methods_are_ranked_over_data_sets_after_averaging_the_seeds(run, shown):
    methods = "methods=[l2,dropout] alpha=0.1 dropout=0.5 cv.folds=2 cv.repeats=1"
    done = run(f"compare -m {BRIEF} {methods} dataset={files(4)} seed=0,1")
    losses = done.table("leaderboard").pivot_table("holdout_loss", "dataset", "method")
    found = shown("--by method --across dataset").set_index("method")
    logs = np.log(losses.div(losses["none"], axis="index"))
    assert found["mean_rank"].to_dict() == pytest.approx(losses.rank(axis=1).mean().to_dict())
    assert found["relative_loss"].to_dict() == pytest.approx(np.exp(logs.mean()).to_dict())
    assert found["wins"].to_dict() == (logs < 0).sum().to_dict()
    assert found["losses"].to_dict() == (logs > 0).sum().to_dict()
    least = min(stats.wilcoxon(logs[method]).pvalue for method in ("l2", "dropout"))
    assert found["p_value"].min() == pytest.approx(min(1, 2 * least))
    other = shown("--by method --across dataset --reference l2 --columns cv_loss --where seed=1")
    folds = done.table("leaderboard").query("seed == 1").groupby("method")["cv_loss"].prod()
    ratio = other.set_index("method").loc["none", "relative_loss"]
    assert ratio == pytest.approx((folds["none"] / folds["l2"]) ** (1 / 4))


def test_a_sweep_over_data_sets_gives_its_verdict_and_figure_unasked(cli):
    _, out, _ = cli(f"train -m {BRIEF} dataset={files(2)} penalty=l1,l2 out=sweep")
    assert "mean_rank" in out and "too few data sets" in out
    assert "penalty=" not in Path("sweep/figures/ranks.svg").read_text()
    command = re.search(r"^  regexp (.*)", out, re.MULTILINE)[1]
    assert re.search(r"t1\.csv.* & \\textbf", cli(command)[1])
    for flags, message in (
        ("--across dataset", "needs --by"),
        ("--by dataset --across dataset", "both"),
        ("--by seed --across dataset", "one value"),
        ("--by penalty --across dataset --reference l3", "l3 is not a value"),
        ("--by penalty --across dataset --columns cv_loss", "No row has"),
    ):
        status, _, err = cli(f"show {flags}")
        assert status == 2 and message in err


def test_the_verdict_and_the_published_table_on_known_losses(run):
    merged = Merged([run(f"train -m {BRIEF} dataset={files(7)} alpha=[0,0.1,1] seed=0,1")])
    rows = merged.results
    # Strength 0.1 halves the loss, and 1 is as good on average but for the seed's luck.
    luck = np.where(rows["seed"] == 0, 3.5, 7.0)
    rows["holdout_loss"] = np.select([rows["alpha"] == 0, rows["alpha"] == 0.1], [10.0, 5.0], luck)
    rows["holdout_loss"] *= np.where(rows["dataset"] == "t0.csv", 1e8, 1)
    rows.loc[rows.index[-1], "status"] = "diverged"
    compared = comparison(merged, to_average(merged, rows, ["alpha"]), ["alpha"], ["dataset"])
    words = " ".join(verdict(compared))
    assert "alpha=0.1 is better than alpha=0." in words and "alpha=1 on t6.csv" in words
    assert compared.table.loc["alpha=1", "mean_rank"] == pytest.approx((6 * 2 + 3) / 7)
    lines = to_markdown(published(compared, list(compared.table.index))).splitlines()
    assert lines[2] == "| t0.csv (in millions) | **500 ± 0** | **525 ± 175** | 1000 ± 0 |"
    assert lines[8] == "| t6.csv | **5.00 ± 0.00** | failed | 10.00 ± 0.00 |"
