"""A mistake gets exit status 2 and one short message, and leaves nothing behind."""

from pathlib import Path

import pytest
from support import houses, saved

MISTAKES = {
    "trian": 'Did you mean "train"',
    "train alpah=1": 'alpah is not a key. Did you mean "alpha"',
    "train +alpah=1": "alpah is not a key",
    "train hidden=5": 'Did you mean "model.hidden"',
    "train alpha": "alpha is not key=value",
    "train alpha=-1": "alpha=-1 must be a number that is 0 or more",
    "train alpha=nan": "alpha=nan must be",
    "train alpha=true": "alpha=True must be",
    "train alpha=[]": "alpha=[] must be",
    "train alpha=[1,": "alpha=[1, cannot be read",
    "train alpha=1,2": "Add -m",
    "train alpha=${nowhere}": "nowhere",
    "train -m alpha=1,-1": "alpha=-1 must be",
    "train dropout=1": "dropout=1 must be",
    "train steps=1.5": "steps=1.5 must be a whole number",
    "train penalty=l3": "penalty=l3 must be one of",
    "train model.activation=rleu": 'Did you mean "relu"',
    "train experiment=nothing": "experiment=nothing must be one of",
    "train --fast": "unrecognized arguments: --fast",
    "train dataset=concret": 'Did you mean "concrete"',
    "train dataset=absent.csv": "absent.csv",
    "train dataset=houses.csv dataset.target=prise": 'Did you mean "price"',
    "train dataset=houses.csv dataset.test=absent.csv": "absent.csv",
    "cv dataset=houses.csv cv.folds=10": (
        "cv.folds=10 needs at least 10 training rows, and there are 8"
    ),
    "bayes dataset=concrete dataset.target_transform=log prior.sigma=5": "target's logarithm",
    "train alpha=1 lambda=1": "alpha and lambda",
    "train steps=5 epochs=5": "steps and epochs",
    "train label_smoothing=0.1": "label_smoothing needs classes",
    "train optimizer=lbfgs dropout=0.1": (
        "optimizer=lbfgs needs a smooth, fixed objective, which rules out dropout"
    ),
    "train optimizer=lbfgs batch_size=8": "batch_size has no effect with optimizer=lbfgs",
    "train model=linear dropout=0.1": "dropout needs a hidden layer",
    "train model=linear model.hidden=[5]": "model.hidden has no effect with model=linear",
    "train penalty=none alpha=1": "alpha has no effect with penalty=none",
    "train penalty.l1_ratio=0.2": "penalty.l1_ratio has no effect with penalty=l2",
    "train penalty=decay lambda=2": "lambda is defined for l1 and l2",
    "train penalty.layer_scale=[1,2,3]": "one factor for each layer",
    "train mc_samples=5": "mc_samples has no effect with dropout=0",
    "train dataset.target=y": "dataset.target has no effect with dataset=friedman1",
    "train methods=[l2]": "methods has no effect in train",
    "train dataset=concrete resample=fresh": "needs a known truth",
    "train dataset=concrete split=group": "needs split.column",
    "train dataset=sine dataset.target_transform=log": "needs targets above 0",
    "train model=cnn": "model=cnn needs images",
    "train model=cnn dataset=digits dropout=0.1": "dropout cannot reach inside model=cnn",
    "train model=module": "needs model._target_",
    "train model=module model._target_=absent.Net": "model._target_=absent.Net cannot be used",
    "train model=module model._target_=user_code.wrong_shape": "gave (4, 2)",
    "train penalty=custom penalty._target_=user_code.not_a_scalar": "one differentiable scalar",
    "train device=cuda:99": "needs a CUDA GPU",
    "compare methods=[l2,dropuot]": 'Did you mean "dropout"',
    "compare methods=[l2] dropout=0.1": "dropout has no effect with methods=[l2]",
    "bayes dropout=0.1": "dropout has no meaning in bayes",
    "bayes stopping=patience": "stopping has no meaning in bayes",
    "bayes alpha=0.1": "alpha has no effect in bayes",
    "spectrum penalty=l1": "not of penalty=l1",
    "train model.hidden=[100000,100000]": "weights in one network, and the limit is 100,000,000",
    "cv cv.points=1000000000": "fits, and the limit is 200,000",
    "train steps=1e12": "steps a fit",
    "train dataset.n=1e7 dataset.n_inputs=1e6": "MB of memory",
    "train -m seed=range(1000000000)": "has 1,000,000,000 jobs, and the limit is 10,000",
    "train out=houses.csv": "out=houses.csv cannot be written",
    "train out=.": "holds files that are not a run's",
    "show": "no run under outputs/",
    "show houses.csv": "is not a run's folder",
    "predict latest": "required: FILE",
}


@pytest.mark.parametrize(("command", "message"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_is_named(cli, command, message):
    saved(houses(10))
    status, out, err = cli(command)
    assert (status, out) == (2, "")
    assert message in err
    assert len(err.splitlines()) == 1 and len(err) < 400
    assert [path.name for path in Path().iterdir()] == ["houses.csv"]


def test_a_run_with_no_result_exits_with_1(cli):
    status, out, _ = cli("train -m model=linear optimizer=sgd steps=200 alpha=0.1,1e4 report=false")
    assert status == 1
    assert "1 of 2 settings diverged" in out
