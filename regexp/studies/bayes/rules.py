"""What `regexp bayes` accepts."""

from collections.abc import Collection, Iterator

from regexp.settings import STRENGTHS, Job
from regexp.studies.shared.rules import Config, Rules

TRAINING_KEYS = (
    *(*STRENGTHS, "lambda", "penalty", "schedule", "stopping", "optimizer"),
    *("ensemble", "mc_samples", "steps", "epochs", "batch_size"),
)
# These have a value by default, which bayes leaves aside.
ALWAYS_SET = ("alpha", "steps")
MOST_ROUNDS = 3
WHY = "in bayes, where the prior is the regularizer"


class Bayes(Rules):
    purpose = "Take the penalty for a prior, and sample the posterior."
    own_keys = ("posterior", "prior")
    ignored_keys = TRAINING_KEYS
    uses_all_rows = True

    def completed(self, config: Config, given: Config, typed: Collection[str]) -> Config:
        model, posterior = dict(config["model"]), dict(config["posterior"])
        if posterior.get("rounds") == "auto":
            # Whoever sets the number of draws gets that many.
            posterior["rounds"] = 1 if "posterior.draws" in typed else MOST_ROUNDS
        if model.get("activation") == "auto" and "chains" in posterior:
            # Samplers follow a smooth network further. The evidence lets a wide one overfit.
            model["activation"] = "tanh"
        return config | {"model": model, "posterior": posterior}

    def contradictions(self, job: Job) -> Iterator[str]:
        given = [name for name in STRENGTHS if name not in ALWAYS_SET and job.uses(name)]
        if job.stopping.name != "fixed":
            given.append("stopping")
        for key in given:
            yield f"{key} has no meaning {WHY}. Leave it out."

    def why_unused(self, job: Job, key: str) -> str | None:
        if key.partition(".")[0] in self.ignored_keys:
            return WHY
        assert job.prior
        if key == "prior.groups" and job.prior.eta != "auto" and job.prior.groups != "shared":
            return f"with prior.eta={job.prior.eta:g}"
        if key == "prior.bias_eta" and job.prior.bias != "wide" and not job.model.target:
            return f"with prior.bias={job.prior.bias}"
        return None

    def n_kept_networks(self, job: Job, n_replicates: int) -> float:
        assert job.posterior
        return min(job.posterior.keep, job.posterior.draws)

    def n_gradients(self, job: Job) -> int:
        assert job.posterior
        return (job.posterior.warmup + job.posterior.draws) * job.posterior.moves


RULES = Bayes()
