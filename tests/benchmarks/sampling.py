"""`regexp bayes` against NumPyro's NUTS, on the same model and the first split of concrete.

Both are timed as whole processes. Run as a script, this file is the peer.
"""

import sys

import numpy as np
import pandas as pd
from joblib import cpu_count
from measuring import REGEXP, command_seconds
from reference import uci_split

N_UNITS, N_DRAWS = 50, 150
# regexp's default priors on σ² and on each layer's η².
SIGMA_PRIOR, ETA_PRIOR = (0.5, 1e-4), (0.5, 1e-3)


def nuts(train_path, test_path):
    """The test log-likelihood per row, from one chain on each core."""
    import numpyro

    numpyro.set_host_device_count(cpu_count())
    import jax
    import jax.numpy as jnp
    from numpyro import distributions, infer, sample

    train, test = (pd.read_csv(path).to_numpy() for path in (train_path, test_path))
    centre, scale = train.mean(0), train.std(0)
    train, test = (train - centre) / scale, (test - centre) / scale

    def layer(name, x, n_out):
        eta = sample(f"{name} eta2", distributions.InverseGamma(*ETA_PRIOR)) ** 0.5
        weight = sample(f"{name} weight", distributions.Normal().expand((x.shape[1], n_out)))
        return x @ (eta * weight) + sample(
            f"{name} bias", distributions.Normal(0, 2).expand((n_out,))
        )

    def model(rows):
        hidden = jnp.tanh(layer("first", rows[:, :-1].clip(-4, 4), N_UNITS))
        sigma = sample("sigma2", distributions.InverseGamma(*SIGMA_PRIOR)) ** 0.5
        sample("y", distributions.Normal(layer("last", hidden, 1)[:, 0], sigma), obs=rows[:, -1])

    chains = infer.MCMC(
        infer.NUTS(model),
        num_warmup=N_DRAWS,
        num_samples=N_DRAWS,
        num_chains=cpu_count(),
        progress_bar=False,
    )
    chains.run(jax.random.key(0), train)
    each = infer.log_likelihood(model, chains.get_samples(), test)["y"]
    return float(jax.nn.logsumexp(each, 0).mean() - np.log(len(each) * scale[-1]))


def against_numpyro(flags):
    import regexp

    train, test = uci_split("concrete", 0, ".")
    own = [*REGEXP, "bayes", f"dataset={train}", f"dataset.test={test}", "report=false"]
    peer = command_seconds([sys.executable, __file__, train, test])
    print(f"NumPyro: log-likelihood {np.loadtxt('likelihood.txt'):.3f} in {peer:.1f} s")
    for n_draws in (125, 250, 500):  # A quarter, a half and all of a default round.
        length = f"posterior.draws={n_draws}", f"posterior.warmup={n_draws * 2 // 5}"
        taken = command_seconds([*own, f"model.hidden=[{N_UNITS}]", *length])
        likelihood = -regexp.load().results["holdout_nll"][0]
        print(f"regexp, {n_draws} draws: {likelihood:.3f} in {taken:.1f} s ({taken / peer:.2f})")


if __name__ == "__main__":
    np.savetxt("likelihood.txt", [nuts(*sys.argv[1:])])
