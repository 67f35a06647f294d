import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from support import LBFGS, compute, make_fit, make_rows, saved

from regexp.networks.derivatives import GaussNewton, as_function
from regexp.settings import Model
from regexp.studies.spectrum import hessian


@pytest.mark.parametrize("dataset", ["friedman1", "concrete"])
def test_for_a_linear_model_predicted_and_measured_shrinkage_agree(run, dataset):
    table = run(f"spectrum model=linear dtype=float64 alpha=[0.01,0.7] dataset={dataset}").table(
        "spectrum"
    )
    assert_allclose(table["measured"], table["predicted"], rtol=0, atol=1e-6)
    assert table["predicted"].min() < 0.8


def test_the_eigenvalues_are_twice_those_of_the_correlations(run):
    import pandas as pd

    rows = make_rows()
    table = pd.DataFrame(np.column_stack([3 * rows.x + 1, rows.y]), columns=list("abcdey"))
    done = run(
        f"spectrum model=linear dtype=float64 alpha=0.4 holdout.fraction=0 dataset={saved(table)}"
    )
    h = 2 * np.linalg.eigvalsh(np.corrcoef(rows.x.T))[::-1]
    assert_allclose(done.table("spectrum")["eigenvalue"], h)
    assert_allclose(
        done.results[["effective_parameters", "hessian_trace"]],
        [[5, 10], [(h / (h + 0.4)).sum(), 10]],
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_for_logistic_regression_the_curvature_is_the_hessian(n_classes):
    rows = make_rows(n_classes=n_classes)
    fit = make_fit(rows)
    theta = torch.linspace(-0.7, 0.9, fit.architecture.n_parameters, dtype=torch.float64)

    def loss(theta):
        z = as_function(fit.architecture)(theta, torch.tensor(rows.x))
        return torch.nn.functional.cross_entropy(
            torch.cat([0 * z, z], 1)[:, -n_classes:], torch.tensor(rows.y)
        )

    expected = torch.autograd.functional.hessian(loss, theta)
    assert_allclose(
        GaussNewton(fit.architecture, theta, rows, fit.scaler).matrix(), expected, atol=1e-12
    )


def test_lanczos_and_hutchinson_agree_with_the_exact_spectrum(monkeypatch):
    from regexp.statistics.curvature import shrinkage

    request = hessian.Curvature(
        make_fit(make_rows(200, n_classes=3), "l2", LBFGS, Model(name="mlp", hidden=(20,))), True
    )
    (exact,) = compute(request)
    monkeypatch.setattr(hessian, "EXACT_PARAMETERS", 10)
    (estimated,) = compute(request)
    assert_allclose(estimated["values"][:10], exact["values"][:10], rtol=1e-5)
    assert estimated["trace"] == pytest.approx(exact["trace"], rel=0.1)
    counts = [found["counts"] @ shrinkage(found["nodes"], 1e-3) for found in (estimated, exact)]
    assert counts[0] == pytest.approx(counts[1], rel=0.2)
