"""What a preregistration says of a mock trial. Change it with hypotheses.py and adjusted.py, which it describes."""

from collections.abc import Iterator

from analysis.core.family import Outline
from analysis.reports.moderation import PREREGISTERED
from experiments.protocol.schema import Protocol

from .design import Design
from .protocols import design_of
from .verdicts import hypotheses_of


def outline(protocol: Protocol) -> Outline:
    design = design_of(protocol)
    factors, prefix = design.factors, design.noise_prefix
    error = "ape.trial1" if design.trials > 1 else "ape"
    hypotheses = [
        f"Underestimation: people feel better about their side than they predicted, so {error} is above 0.",
    ]
    measures = ["The affective prediction error, ape, is observed minus predicted affect for the assigned side."]
    analyses = [f"Underestimation: ape ~ {' + '.join(factors) if design.trials > 1 else 1}."]
    if design.has_cells:
        analyses.append("Each combination of case and role: ape ~ 0 + cell, with Holm's adjustment.")
    if design.belief:
        measures.append(
            "The update is (belief_after − belief_before) / 100, and aligned_update is that signed toward one's side."
        )
        analyses.append(f"Updating: update ~ {' * '.join(factors) or 1}.")
        if factors or not design.certainty:
            analyses.append(f"Updating by error: aligned_update ~ {' + '.join(['ape', *factors])}.")
        if not design.certainty:
            hypotheses.append(
                "Error-based updating: larger errors move beliefs further toward one's side, so aligned.ape_slope "
                "is above 0."
            )
    if design.belief and design.certainty:
        outcome = "aligned_update" if prefix else "update"
        toward, away = ("above", "below") if design.toward > 0 else ("below", "above")
        hypotheses += [
            "Error-based updating: where noise is low, larger errors move beliefs further toward one's side, so "
            f"{prefix}ape_slope.low_noise is {toward} 0.",
            f"Noise: uncertainty about one's feelings weakens that, so {prefix}ape_by_noise is {away} 0.",
        ]
        measures.append("Noise is the sample's mean certainty minus one's own. Low noise is 1 SD below the mean.")
        analyses.append(f"Error and noise: {outcome} ~ {' + '.join(['ape * noise', *factors])}.")
    if factors and (design.belief or design.trials > 1):
        codes = {
            "side": "side is +½ for the accusing role and −½ for the other",
            "first": "first is +½ in the first trial and −½ later",
        }
        analyses.append(f"In these, {'; '.join(codes[name] for name in factors)}.")
    if design.trials > 1:
        analyses.append("Where people give several rows, each gets a random intercept (REML, Satterthwaite's df).")
    analyses += _checks(design)
    analyses.append(PREREGISTERED.format("ape and aligned_update" if design.belief else "prediction errors"))
    analyses.append(
        "Tests are at .05, two-sided unless stated, on the rows that have the answers needed. "
        "The report's other estimates are secondary."
    )
    return Outline(hypotheses, measures, analyses)


def _checks(design: Design) -> Iterator[str]:
    for hypothesis in hypotheses_of(design):
        needs = ", and ".join(
            f"{each.term} is {'above' if each.sign > 0 else 'below'} 0{' (one-sided)' if each.one_sided else ''}"
            for each in (hypothesis.paper, *hypothesis.checks)
        )
        yield f"{hypothesis.title} counts as supported only if all of these are significant: {needs}."
    yield (
        "adjusted.ape is the mean error once each error is trimmed to the size that the scale would have allowed in "
        "the opposite direction. The adjusted terms have standard errors from leaving out each person in turn (HC3)."
    )
    if design.belief:
        yield (
            "The adjusted slopes regress aligned_update, with the largest tenth of moves capped, on observed and "
            "predicted affect. They adjust for a cubic spline in the first belief, for any role, trial and case, for "
            "having an error of exactly 0 and its product with the first belief, and for "
            "ape × (first belief − 50) × (predicted affect − 5)."
        )
    if design.belief and design.certainty:
        yield (
            "Noise interacts with both ratings of affect and with a cubic in the first belief, and the slopes are "
            "taken half an SD below mean noise. adjusted.ape_by_noise is half the difference between the two ratings' "
            "interactions with noise. It uses uncapped updates and, in place of the three-way product, lets the slope "
            "on ape vary with the first belief, ape itself, and any role, trial and beta1."
        )
