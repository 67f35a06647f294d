"""This regexp against an earlier checkout of it, on the same work."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from breadth import MODULE, write_table
from contenders import chains, engine
from measuring import REGEXP, command_cost, command_seconds
from stacks import LIKE_LOSS, race
from workloads import SHAPES

HERE = Path(__file__).parents[2]
GRID = f"alpha=[{','.join(f'{alpha:.3g}' for alpha in np.geomspace(1e-5, 0.1, 20))}]"
MODELS = {
    "model=module, a Sequential": f"cv {GRID} model=module model._target_=mine.network",
    "model=module, a residual one": f"cv {GRID} model=module model._target_=mine.Residual",
    "model=module, not compiled": "train model=module model._target_=mine.normalized",
    "model=cnn": "train model=cnn dataset=digits resample=halves",
}
N_PREDICTED = 80_000


def _from(checkout, contender, work, device):
    sys.path.insert(0, str(checkout))
    import regexp

    assert Path(regexp.__file__).is_relative_to(checkout)
    return contender(work, device)


def _gain(name, contender, work, flags, n_rounds=2):
    """Prints and returns the earlier checkout's time over this one's."""
    both = {"then": flags.against, "now": HERE}
    contenders = {when: partial(_from, path, contender) for when, path in both.items()}
    times, facts = race(contenders, work, "cpu", n_rounds)
    gain, (losses, peaks) = (times["then"] / times["now"]).median(), facts.to_numpy().T
    print(
        "{:32}{:6.2f} times as fast; loss {:.4f} then {:.4f}; peak MB {:.0f} then {:.0f}".format(
            name, gain, *losses, *peaks
        ),
        flush=True,
    )
    if max(losses) > LIKE_LOSS * min(losses):
        sys.exit("The two did not reach a like loss.")
    return gain


def shapes(flags):
    print("\nThe engine on other shapes")
    gains = [_gain(work.name, engine, work, flags) for work in SHAPES]
    print(f"least {min(gains):.2f}, median {np.median(gains):.2f}")


def gradients(flags):
    print("\nThe sampler's gradients a second")
    for n_rows, n_draws in ((300, 100), (7000, 8)):
        _gain(f"{n_rows:,} rows", chains, (n_rows, n_draws), flags)


def _run(words, device):
    """The same fits in either checkout: no trees, and one round of folds."""
    import regexp
    from regexp.settings import Job

    command, *overrides = [*words.split(), "steps=300", "report=false"]
    overrides += ["cv.repeats=1"] if command == "cv" else []
    overrides += ["baselines=[constant,linear]"] if "baselines" in Job.model_fields else []
    return lambda: [regexp.run(command, overrides).results["holdout_loss"].min()]


def models(flags):
    print("\nregexp.run, for 300 steps")
    Path("mine.py").write_text(MODULE)
    for name, words in MODELS.items():
        _gain(name, _run, words, flags, n_rounds=1)


def _predict(path, device):
    import regexp

    run, rows = regexp.load(path), pd.read_csv("rows.csv")
    return lambda: [run.predict(rows).eval("upper - lower").mean()]


def posterior(flags):
    print(f"\nPredicting {N_PREDICTED:,} rows with 400 draws; the loss is the intervals' width")
    brief = ["posterior.draws=100", "posterior.warmup=50", "posterior.moves=20", "report=false"]
    command_seconds([*REGEXP, "bayes", *brief, "out=posterior"], flags.against)
    rows = np.random.default_rng(0).random((N_PREDICTED, 10)).round(4)
    pd.DataFrame(rows, columns=[f"x{n}" for n in range(1, 11)]).to_csv("rows.csv", index=False)
    _gain("Run.predict", _predict, "posterior", flags, n_rounds=1)
    _commands("predict posterior rows.csv -o predicted.csv", flags, n_rounds=1)


def _commands(words, flags, n_rounds):
    command, both = [*REGEXP, *words.split()], (flags.against, HERE)
    times = np.array([[command_seconds(command, path) for path in both] for _ in range(n_rounds)])
    then, now = np.median(times, axis=0)
    gain = np.median(times[:, 0] / times[:, 1])
    print(f"regexp {words}: {then:.2f} s then {now:.2f} s, {gain:.2f} times as fast", flush=True)


def whole_command(flags):
    print()
    words = "train penalty=l2 alpha=1e-3"
    peaks = [command_cost([*REGEXP, *words.split()], path)[1] for path in (flags.against, HERE)]
    _commands(words, flags, flags.rounds)
    print("  peak MB {:.0f} then {:.0f}".format(*peaks))


def default_cv(flags):
    print()
    write_table("large.csv", 100_000, seed=0)
    _commands("cv dataset=concrete", flags, flags.rounds)
    _commands("cv dataset=large.csv", flags, 1)
