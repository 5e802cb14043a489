"""Melnikoff and Strohminger's estimates by study and term, signed our way. The paper often prints magnitudes."""

from dataclasses import replace

from analysis.core.results import Estimate

# Each is an estimate and, where the paper gives one, its standard error.
PUBLISHED: dict[int, dict[str, tuple[float, float | None]]] = {
    1: {
        "n_participants": (1370, None),
        "attrition.share": (0.018, None),
        "attrition.predicted_affect": (0.54, 0.45),
        "attrition.preferred_side": (0.54, 0.44),
    },
    2: {
        "n_participants": (569, None),
        "ape": (0.53, 0.07),
        "update": (0.04, 0.006),
        "ape_by_noise": (-0.01, 0.004),
        "ape_slope.low_noise": (0.03, 0.005),
        "ape_slope.high_noise": (0.01, 0.005),
        "observed_slope.low_noise": (0.04, 0.005),
        "predicted_slope.low_noise": (-0.03, 0.006),
    },
    3: {
        "n_participants": (311, None),
        "ape": (0.82, 0.09),
        "update": (-0.08, 0.01),
        "ape_by_noise": (0.01, 0.005),
        "ape_slope.low_noise": (-0.04, 0.009),
        "ape_slope.high_noise": (-0.002, 0.011),
        "observed_slope.low_noise": (-0.04, 0.009),
        "predicted_slope.low_noise": (0.03, 0.01),
        "free_choice_slope": (-0.003, 0.006),
        "free_choice.mode": (0, None),
        "free_choice.median": (1, None),
        "free_choice.mean": (1.74, None),
        "free_choice.sd": (1.95, None),
    },
    4: {
        "n_participants": (375, None),
        "ape.trial1": (0.72, 0.08),
        "ape.trial2": (0.37, 0.08),
        "ape.drop": (0.35, 0.08),
        "polarization.trial1": (0.09, 0.02),
        "update.prosecution.trial1": (0.03, 0.01),
        "update.defense.trial1": (-0.06, 0.01),
        "polarization.trial2": (0.04, 0.02),
        "update.prosecution.trial2": (0.02, 0.01),
        "update.defense.trial2": (-0.02, 0.01),
        "polarization.drop": (0.06, 0.03),
        "aligned.ape_slope": (0.04, 0.004),
        "aligned.ape_by_role": (0.002, 0.008),
        "aligned.drop_given_ape": (0.02, 0.01),
    },
}
UNSIGNED = ("aligned.ape_by_role", "attrition.predicted_affect", "attrition.preferred_side")
"""The paper doesn't say which way these run."""


def with_published(estimate: Estimate, study: int | None) -> Estimate:
    """Adds the columns `published` and `published_se`."""
    if study is None or estimate.term not in PUBLISHED[study]:
        return estimate
    value, se = PUBLISHED[study][estimate.term]
    unsigned = (
        " published_unsigned: The paper gives the size of its value, not the sign." if estimate.term in UNSIGNED else ""
    )
    extra = estimate.extra | {"published": value, "published_se": se}
    return replace(estimate, extra=extra, note=(estimate.note + unsigned).strip())
