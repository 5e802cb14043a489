"""What a preregistration says of a life-event study. It states what the stages do, so change it with them."""

from analysis.core.family import Outline
from analysis.reports.conditions import Subject
from experiments.protocol.moderators import moderators
from experiments.protocol.schema import Protocol

from .columns import VALENCES
from .comparisons import ORDER
from .conditions import APPARENT_BIAS, BIAS, MOVEMENT, WEIGHT
from .respondent import valence_of
from .trials import event_loop
from .valence_bias import compared_valences, too_few_events


def outline(protocol: Protocol) -> Outline:
    loop = event_loop(protocol)
    kinds = [valence_of(event) for event in protocol.items[loop.name].values()]
    counts = dict(zip(VALENCES, map(kinds.count, VALENCES), strict=True))
    if "base_rate_estimate" not in protocol.measures:
        return _without_estimate(protocol)
    compared = " and ".join(f"{counts[each]} {each}" for each in compared_valences(**counts) or VALENCES[:2])
    optimism = (
        "Optimism: people give good news more weight than bad news. It is supported if the 95% interval of "
        "valence_bias lies above 0. An interval below 0 is reported as pessimism."
    )
    if obstacle := too_few_events(**counts):
        optimism = f"Optimism is not tested. {obstacle.explanation}"
    hypotheses = [
        optimism,
        *_differences(protocol, BIAS, WEIGHT),
        "Conservatism: people move their own risk less far than Bayes' rule prescribes. It is supported if the 95% "
        "interval of conservatism.alpha lies below 1.",
    ]
    measures = [
        "The outcome is y, a person's own chance of an event once they have seen its base rate b. Before that they "
        "give their own chance x, and their estimate b~ of the base rate.",
        "The evidence is e = logit b − logit b~. The news is good (g = 1) if b is below b~ for a negative event, or "
        "above it for a positive one. Percentages are clamped to 0.5–99.5.",
    ]
    analyses = [
        "valence_bias is the coefficient of g e in a fractional logistic regression of y. It is adjusted for a "
        "flexible function of x, b~ and b, for the event's valence, and for each person's own weight on e.",
        f"The {compared} events are treated as a sample, as the people are. The "
        "standard error combines a jackknife over events with clustering by person, so the number of events limits "
        "the power, however many people take part.",
        "The three Beta regressions of Powell (2022) are fitted by MCMC, with y ~ Beta(mu k, (1 − mu) k). Rational: "
        "logit mu = logit x + e. Conservatism: logit x + alpha_i e. Optimism: logit x + (alpha_i + beta_i g) e.",
        "People's alpha_i and beta_i are normal around alpha and beta. The priors are alpha ~ N(1, .5), beta ~ "
        "N(0, .5), half-t(3, 0, 2.5) for each SD, and k ~ Gamma(.01, .01). Models are compared by PSIS-LOO. "
        "Beta is reported for comparison with that paper, and is not the test of optimism.",
        "For comparison with earlier studies only, updates after good and bad news are compared by paired t tests, "
        "with news labelled against x (classic) and against b~ (corrected).",
    ]
    if ORDER in protocol.factors:
        analyses.append("The two question orders are compared, as a check.")
    return Outline(hypotheses, measures, [*analyses, *_further(protocol, "the weight w in logit y = logit x + w e")])


def _without_estimate(protocol: Protocol) -> Outline:
    hypotheses = [
        "Optimism is not tested: without people's estimate of the base rate, it can't be told from sound reasoning.",
        "People move further toward good news than toward bad, for whatever reason. It is supported if the 95% "
        "interval of apparent_bias lies above 0.",
        *_differences(protocol, APPARENT_BIAS, MOVEMENT),
    ]
    measures = [
        "The outcome is y, a person's own chance of an event once they have seen its base rate b. Before that they "
        "give their own chance x. The gap is d = logit b − logit x, and the news is good (g = 1) if b is better than x."
    ]
    analyses = [
        "apparent_bias is the coefficient of g d in a fractional logistic regression of y, adjusted for a flexible "
        "function of x and b, for valence, and for each person's own weight on d. Events and people are both samples.",
        "For comparison with earlier studies, updates after good and bad news are compared by a paired t test.",
    ]
    return Outline(hypotheses, measures, [*analyses, *_further(protocol, "the share w in logit y = logit x + w d")])


def _differences(protocol: Protocol, *outcomes: Subject) -> list[str]:
    names = [each.name for each in moderators(protocol) if len(each.levels) > 1 and not each.counterbalances]
    return [
        f"The {outcome.label.lower()} depends on {name}, in either direction. It is supported if "
        f"test.{outcome.name}.{name} has p < .05 after Holm's adjustment."
        for outcome in outcomes
        for name in names
    ]


def _further(protocol: Protocol, weight: str) -> list[str]:
    listed, sentences = moderators(protocol), []
    if any(len(each.levels) > 1 and not each.counterbalances for each in listed):
        sentences.append(
            f"The bias and {weight} are fitted apart for each level of a factor or column of materials, and with a "
            "slope on every term for a number. Levels are compared by F tests, and so are the interactions of pairs of "
            "categories. Holm's adjustment is over all these tests of one outcome."
        )
    if names := [each.name for each in listed if each.source == "covariate"]:
        sentences.append(f"As exploration, the bias and {weight} are tested against each of: {', '.join(names)}.")
    if names := [each.name for each in listed if each.counterbalances]:
        sentences.append(
            f"The same tests are reported apart, as a check, for the counterbalancing of {', '.join(names)}."
        )
    recall = ", and then for errors of recall too" if "recall" in protocol.measures else ""
    return [
        *sentences,
        f"The classic analysis is repeated with control for estimation error{recall}, and on learning rates. Its rate "
        "of false findings in simulated people with no bias is reported beside it.",
    ]
