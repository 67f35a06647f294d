"""`regexp bayes`: let the data choose λ, and give predictions error bars."""

from dataclasses import replace

import numpy as np
import pandas as pd

from regexp.data.scaling import target_moments
from regexp.errors import UserError
from regexp.networks.predictor import Predictor
from regexp.posterior.joint import Scales, sigma_unit
from regexp.posterior.laplace import MOST_PARAMETERS
from regexp.runtime.work import Study, alongside, together
from regexp.studies.bayes.inference import Estimate, Inference, infer, settings
from regexp.studies.shared.baselines import baselines
from regexp.studies.shared.findings import Findings, conclude
from regexp.studies.shared.measures import Measures
from regexp.studies.shared.problem import FINAL, REPLICATE, Problem, Setting
from regexp.studies.shared.requirements import repeatable
from regexp.studies.shared.resampling import decomposition, scored_rows
from regexp.studies.shared.trial import Trial
from regexp.training.fit import Strengths


def check(problem: Problem) -> None:
    (posterior, prior), job = settings(problem), problem.job
    model, size = f"model={job.model.name}", problem.architecture.n_parameters
    if not repeatable(problem):
        raise UserError(
            f"bayes needs a fixed function of the weights, and {model} has buffers or draws "
            "random numbers."
        )
    if prior.groups == "input" and job.model.target:
        raise UserError(
            f"prior.groups=input needs the first layer of model=mlp or linear, not {model}."
        )
    if problem.task != "regression" and prior.sigma != "inverse_gamma":
        raise UserError(
            f"prior.sigma needs numbers, and dataset={problem.dataset_name} has classes."
        )
    if problem.task == "regression" and not isinstance(prior.sigma, str):
        _require_plausible(problem, prior.sigma)
    if job.dtype == "bfloat16":
        raise UserError("dtype=bfloat16 is too coarse for bayes. Set dtype=float32.")
    if posterior.name == "laplace" and size > MOST_PARAMETERS:
        raise UserError(
            f"posterior=laplace inverts a matrix over all parameters, at most {MOST_PARAMETERS:,}, "
            f"and {model} has {size:,}. Set posterior=hmc, or a smaller model.hidden."
        )


def _require_plausible(problem: Problem, sigma: float) -> None:
    """Where σ is not in the target's units, one that was meant to be is far too large."""
    log, several = problem.scaling.log_target, problem.architecture.n_outputs > 1
    spread = 1 if several else target_moments(problem.train, log)[1][0]
    if (log or several) and sigma > spread:
        scale = "each standardized target" if several else "the target's logarithm"
        raise UserError(
            f"prior.sigma={sigma:g} is here the noise in {scale}, whose whole deviation is "
            f"{spread:.3g}. Give less than that, or leave prior.sigma to be learned."
        )


def n_fits(problem: Problem) -> int:
    return settings(problem)[0].chains * (1 + problem.n_replicates)


def study(problem: Problem) -> Study[Findings]:
    seeds = range(problem.job.resample.seeds)
    work = [infer(problem, problem.train, (FINAL,))] + [
        infer(problem, rows, (REPLICATE, at, seed))
        for at, rows in enumerate(problem.resamples)
        for seed in seeds
    ]
    (inference, *replicates), simple = yield from alongside(together(work), baselines(problem))
    trials = [_trial(problem, inference, method, replicates) for method in inference.estimates]
    trials[0].columns |= _diagnostics(inference)
    findings = yield from conclude(problem, trials, trials[0], simple, _again)
    if inference.chains:
        findings.tables["draws"] = _draws(inference).assign(id=problem.id(0))
        findings.tables["polish"] = _polish(inference).assign(id=problem.id(len(trials) - 1))
    if settings(problem)[1].groups == "input" and settings(problem)[1].eta == "auto":
        n_inputs, estimates = problem.architecture.n_inputs, inference.estimates.values()
        findings.tables["inputs"]["eta"] = np.sqrt(
            [e.scales.prior[:n_inputs] for e in estimates]
        ).ravel()
    return findings


def _again(problem: Problem, trial: Trial) -> Study[Predictor | None]:
    inference = yield from infer(problem, problem.train.data.all_rows(), (FINAL,))
    return inference.estimates[trial.setting.method].predictor


def _trial(
    problem: Problem, inference: Inference, method: str, replicates: list[Inference]
) -> Trial:
    estimate = inference.estimates[method]
    trial = Trial(Setting(problem.job, Strengths(), method), predictor=estimate.predictor)
    trial.outputs = estimate.predictor.outputs(problem.holdout.x)
    trial.diverged = not np.isfinite(estimate.predictor.theta).all()
    trial.columns = estimate.columns | _scale_columns(inference, estimate.scales)
    trial.columns |= _predictive_columns(problem, estimate, trial.outputs) | {"is_chosen": True}
    if replicates:
        scored = scored_rows(problem)
        trial.replicas = [replicate.estimates[method].predictor for replicate in replicates]
        outputs = np.stack([replica.outputs(scored.x) for replica in trial.replicas])
        trial.terms = decomposition(problem, outputs)
    return trial


def _scale_columns(inference: Inference, scales: Scales) -> Measures:
    """With one η, the mode is the L2 fit at λ = σ²/η², or for classes 1/(2η²)."""
    fit, columns = inference.fit, Measures()
    if regression := fit.train.data.task == "regression":
        columns = {
            "sigma": scales.noise**0.5 * sigma_unit(fit),
            "sigma_standardized": scales.noise**0.5,
        }
    if len(scales.prior) > 1:
        return columns
    strength = (scales.noise if regression else 0.5) / scales.prior[0]
    alpha = 2 * strength / fit.train.weights.sum()
    return columns | {"eta": scales.prior[0] ** 0.5, "lambda": strength, "alpha": alpha}


def _predictive_columns(problem: Problem, estimate: Estimate, outputs: np.ndarray) -> Measures:
    if not (rows := problem.holdout):
        return {}
    if problem.task != "regression":
        return {"holdout_nll": problem.mean_loss(outputs, rows)}
    nll, covered = estimate.predictor.assess(rows.x, rows.y)
    mean = problem.design.mean
    return {"holdout_nll": float(mean(nll)), "coverage95": float(mean(covered))}


def _diagnostics(inference: Inference) -> Measures:
    if inference.mixing is None:
        return {}
    chains = inference.chains
    return {
        "rhat": inference.mixing.rhat,
        "ess": inference.mixing.ess,
        "acceptance": np.mean([chain["acceptance"] for chain in chains]),
        "divergences": sum(int(chain["divergences"]) for chain in chains),
    }


def _draws(inference: Inference) -> pd.DataFrame:
    rows = []
    for number, chain in enumerate(inference.chains):
        kept = (chain[name] for name in ("draw", "log_posterior", "noise", "prior"))
        rows += [
            {"chain": number, "draw": draw, "log_posterior": density}
            | _scale_columns(inference, Scales(noise, prior))
            for draw, density, noise, prior in zip(*kept, strict=True)
        ]
    return pd.DataFrame(rows)


def _polish(inference: Inference) -> pd.DataFrame:
    held = inference.estimates["map"].scales
    return pd.DataFrame(
        {"sigma2": noise if inference.fit.train.data.task == "regression" else np.nan}
        | _scale_columns(inference, replace(held, noise=noise))
        | {"misfit": float(mode["misfit"]), "log_posterior": float(mode["log_posterior"])}
        | {"is_best": noise == held.noise}
        for noise, mode in inference.polish
    )
