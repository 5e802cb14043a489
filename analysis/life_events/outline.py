"""What a preregistration says of a life-event study. It states what the stages do, so change it with them."""

from analysis.core.family import Outline
from experiments.protocol.schema import Protocol

from .columns import VALENCES
from .comparisons import ORDER
from .respondent import valence_of
from .trials import event_loop
from .valence_bias import too_few_events


def outline(protocol: Protocol) -> Outline:
    loop = event_loop(protocol)
    kinds = [valence_of(event) for event in protocol.items[loop.name].values()]
    negative, positive = map(kinds.count, VALENCES)
    optimism = (
        "Optimism: people give good news more weight than bad news. It is supported if the 95% interval of "
        "valence_bias lies above 0. An interval below 0 is reported as pessimism."
    )
    if obstacle := too_few_events(negative, positive):
        optimism = f"Optimism is not tested. {obstacle.explanation}"
    hypotheses = [
        optimism,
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
        f"The {negative} negative and {positive} positive events are treated as a sample, as the people are. The "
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
    return Outline(hypotheses, measures, analyses)
