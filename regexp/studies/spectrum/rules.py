"""What `regexp spectrum` accepts."""

from collections.abc import Iterator

from regexp.settings import Job
from regexp.studies.shared.rules import Rules


class Spectrum(Rules):
    purpose = "Find the curvature at the unpenalized fit, and the shrinkage it predicts for L2."
    uses_all_rows = True

    def contradictions(self, job: Job) -> Iterator[str]:
        if (penalty := job.penalty.name) not in ("l2", "none"):
            yield f"spectrum predicts the shrinkage of penalty=l2, and not of penalty={penalty}."
        if job.ensemble > 1 or job.mc_samples or job.refit or job.resample.name != "none":
            yield (
                "spectrum looks at one network, which rules out ensemble, mc_samples, refit and "
                "resample."
            )
        if job.penalty.layer_scale or job.schedule.name != "constant":
            yield (
                "spectrum needs one fixed alpha, which rules out penalty.layer_scale and schedule."
            )


RULES = Spectrum()
