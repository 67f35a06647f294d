"""What a job needs of its data and its model, checked before any training."""

from regexp.data import splits
from regexp.data.source import require_positive_targets
from regexp.data.synthetic import MAKERS
from regexp.errors import UserError
from regexp.settings import STRENGTHS, Job
from regexp.studies.shared.problem import Problem
from regexp.training.penalties import PENALTIES, user_penalty

# The strengths that leave the objective a smooth, fixed function, which L-BFGS needs.
SMOOTH = ("alpha", "label_smoothing")


def obstacle(problem: Problem, job: Job) -> str | None:
    """Why these regularizers cannot apply to the problem, if they cannot."""
    model, penalty, shape = f"model={job.model.name}", job.penalty, problem.architecture
    if job.uses("label_smoothing") and problem.task == "regression":
        return f"label_smoothing needs classes, and dataset={problem.dataset_name} is a regression."
    if job.uses("dropout") and job.model.target:
        return f"dropout cannot reach inside {model}. Put nn.Dropout in a module of your own."
    if job.uses("dropout") and not shape.hidden:
        return f"dropout needs a hidden layer, and {model} has none. Try input_dropout."
    if job.model.target and (job.mc_samples or penalty.name == "group_lasso"):
        key = f"mc_samples={job.mc_samples}" if job.mc_samples else "penalty=group_lasso"
        return f"{key} needs the layers of model=mlp or linear, and cannot apply to {model}."
    if len(penalty.layer_scale) not in (0, shape.n_layers):
        return (
            f"penalty.layer_scale={list(penalty.layer_scale)} needs one factor for each layer of "
            f"weights, and {model} has {shape.n_layers}."
        )
    if job.lambda_ is not None and penalty.name not in ("none", "l1", "l2"):
        return f"lambda is defined for l1 and l2, and not for penalty={penalty.name}. Set alpha."
    return _lbfgs_obstacle(problem, job) if job.optimizer.name == "lbfgs" else None


def _lbfgs_obstacle(problem: Problem, job: Job) -> str | None:
    rough = [name for name in STRENGTHS if name not in SMOOTH and job.uses(name)]
    if job.penalty.name not in ("none", "l2"):
        rough.append(f"penalty={job.penalty.name}")
    if job.schedule.name != "constant":
        rough.append(f"schedule={job.schedule.name}")
    if not repeatable(problem):
        rough.append(f"model={job.model.name}, which has buffers or draws random numbers")
    if not rough:
        return None
    return (
        f"optimizer=lbfgs needs a smooth, fixed objective, which rules out {rough[0]}. "
        "Set optimizer=adam."
    )


def repeatable(problem: Problem) -> bool:
    """Whether the network is a fixed function of its parameters while it trains."""
    shape = problem.architecture
    return shape.stackable and all(block.kind != "buffer" for block in shape.blocks)


def require_data(problem: Problem) -> None:
    job, dataset = problem.job, f"dataset={problem.dataset_name}"
    if job.dataset.target_transform:
        if problem.task != "regression":
            raise UserError(f"dataset.target_transform needs numbers, and {dataset} has classes.")
        require_positive_targets(problem.source)
    if job.resample.name == "fresh" and job.dataset.name not in MAKERS:
        raise UserError(
            f"resample=fresh needs a known truth to draw from, and {dataset} has none. "
            "Set resample=curve."
        )
    if job.resample.name not in ("auto", "none") and not problem.holdout:
        raise UserError(
            f"resample={job.resample.name} scores its replicates on the holdout, and "
            "holdout.fraction=0 leaves none. Set resample=none, or keep a holdout."
        )
    if job.model.name == "cnn" and not problem.model.args["shape"]:
        raise UserError(
            f"model=cnn needs images, and {dataset} is a table. Use dataset=digits or an .npz, or "
            "set model.args.shape=[channels,height,width]."
        )
    if job.prior and job.prior.groups == "input" and job.model.bins:
        raise UserError(
            f"prior.groups=input needs one input for each column, and model.bins={job.model.bins} "
            "makes several. Leave one of them out."
        )
    _require_rows(problem)


def _require_rows(problem: Problem) -> None:
    job, n_units = problem.job, splits.n_units(problem.train)
    kind = {"group": "groups", "time": "moments"}.get(job.split.name, "rows")
    kind = "distinct rows" if kind == "rows" and n_units < len(problem.train) else kind
    if problem.most_folds < 2:
        raise UserError(
            f"dataset={problem.dataset_name} has too few {kind} to train on: {n_units}, after "
            f"holdout.fraction={job.holdout.fraction}. Add data, or hold out less."
        )
    insists = job.command in ("cv", "compare") or "cv.folds" in job.overrides
    if insists and job.cv.folds > problem.most_folds:
        raise UserError(
            f"cv.folds={job.cv.folds} needs at least {job.cv.folds + problem.train.data.timed} "
            f"training {kind}, and there are {n_units}. Set cv.folds={problem.most_folds} or fewer."
        )


def require_regularizers(problem: Problem, job: Job) -> None:
    if job.penalty.name not in PENALTIES:
        raise UserError(f"penalty.name={job.penalty.name} must be one of {', '.join(PENALTIES)}.")
    if why := obstacle(problem, job):
        raise UserError(why)
    if job.penalty.name == "custom":
        user_penalty(job.penalty, problem.architecture)
