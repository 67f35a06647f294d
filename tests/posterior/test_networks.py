import numpy as np
import pytest
from support import houses, saved

BRIEF = (
    "bayes model.hidden=[4] posterior.chains=2 posterior.draws=8 posterior.warmup=8 "
    "posterior.moves=4"
)


def test_intervals_cover_and_the_per_input_prior_finds_the_real_inputs(run):
    done = run(
        "bayes prior.groups=input model.hidden=[16] posterior.chains=2 posterior.draws=80 "
        "posterior.warmup=80 posterior.moves=60"
    )
    assert 0.92 < done.results["coverage95"][0] < 0.98
    assert set(done.table("inputs").query("id == 'j0-0'").nlargest(5, "eta")["input"]) == {
        "x1",
        "x2",
        "x3",
        "x4",
        "x5",
    }


@pytest.mark.parametrize(
    "words",
    [
        "prior.groups=shared prior.bias=same prior.sigma=log_uniform dataset.target_transform=log",
        "prior.groups=input prior.bias=same dataset.target=town",
        "prior.eta=0.5 prior.bias=flat prior.sigma=12 posterior=metropolis refit=true",
        "dataset.target=area,price resample=halves resample.replicates=2",
    ],
)
def test_every_prior_gives_three_predictors_and_the_polish_never_loses(run, words):
    done = run(f"{BRIEF} dataset={saved(houses())} {words}")
    rows = done.results.set_index("method")
    assert list(rows.index) == ["posterior_mean", "best_draw", "map"]
    assert rows.loc["map", "log_posterior"] >= rows.loc["best_draw", "log_posterior"]
    assert np.isfinite(rows[["holdout_loss", "holdout_nll"]].to_numpy()).all()
    assert rows["lambda"].notna().all() == ("shared" in words or "eta=" in words)
    assert rows["variance"].notna().all() == ("halves" in words)
    assert len(done.predict(houses(7))) == 7


@pytest.mark.parametrize(
    "words",
    [
        "dataset=penguins prior.bias=flat",
        "dataset=mixture",
        "model=module model._target_=user_code.plain",
    ],
)
def test_laplace_beats_the_constant(run, words):
    small = [] if "module" in words else ["model.hidden=[4]"]
    done = run(f"bayes posterior=laplace posterior.iterations=3 {words}", *small)
    assert done.table("baselines")["diff_high"][0] < 0
    assert 1 < done.results["effective_parameters"][0] < done.results["n_weights"][0] + 10


def test_only_the_thinned_draws_are_kept_and_chains_that_disagree_are_reported(cli):
    import regexp

    _, out, _ = cli(f"{BRIEF} report=false posterior.draws=40 posterior.keep=10")
    assert "The chains disagree" in out
    assert list(regexp.load().table("draws")["draw"]) == list(range(0, 40, 4)) * 2
    assert len(regexp.load().model_parts("j0-0")[1]["theta"]) == 20


def test_a_chain_is_the_same_alone_as_in_a_multirun(run):
    alone, fused = (
        run(f"{BRIEF} dtype=float64 {words}").results
        for words in ("prior.eta=0.5", "-m prior.eta=0.2,0.5")
    )
    assert alone["holdout_loss"][0] == pytest.approx(fused["holdout_loss"][3], rel=1e-6)


def test_only_the_samplers_get_tanh_units_by_default(run):
    words = f"{BRIEF} -m posterior=hmc,laplace posterior.iterations=1"
    models = [job["config"]["model"] for job in run(words).jobs.values()]
    assert [model["activation"] for model in models] == ["tanh", "relu"]


def test_chains_go_on_until_they_agree_or_their_rounds_are_spent(run):
    spent = run(f"{BRIEF} posterior.rounds=3")
    assert list(spent.table("draws")["draw"]) == list(range(0, 24, 3)) * 2
    easy = run("bayes model=linear posterior.draws=100 posterior.moves=8 posterior.rounds=9")
    assert easy.results["rhat"][0] <= 1.05
    assert easy.table("draws")["draw"].max() < 300
