"""What a preregistration says of a signals study. Change it with the estimates and verdicts that it describes."""

from analysis.core.family import Outline
from analysis.reports.moderation import PREREGISTERED
from experiments.protocol.schema import Protocol

HYPOTHESES = [
    "Conservatism: signals move beliefs less than Bayes' rule requires, so grether.signal is below 1.",
    "Base-rate neglect: people give what they already knew too little weight, so grether.prior is below 1.",
    "Asymmetry: signals for the claim and against it get different weights, so grether.asymmetry is not 0.",
]
MEASURES = [
    "A signal's evidence, e, is log(chance_if_true / chance_if_false).",
    "The Bayesian posterior applies Bayes' rule to belief_before and the signal. The deviation is belief_after minus "
    "that. After a problem's first round, belief_before is the previous answer, unless it is asked again.",
]
ANALYSES = [
    "Grether's regression: logit(belief_after) ~ 0 + logit(belief_before) + max(e, 0) + min(e, 0), by least squares "
    "with standard errors clustered by person (HC1). Rounds with a belief of 0 or 100, a conclusive signal or a "
    "missing value are counted and left out.",
    "Conservatism counts as shown only if adjusted.signal is also significantly below 0.9. That is the weight on "
    "signals in the change in log odds, over rounds in which no signal could take a Bayesian past 95%.",
    "Base-rate neglect counts as shown only if adjusted.recency is also significantly above 0: among people who have "
    "seen the same signals in different orders, the last one counts most.",
    "Asymmetry counts as shown only if two more estimates are significant in the same direction. adjusted.asymmetry "
    "(one-sided) takes the Bayesian prior as an instrument for the stated one, or fixes its weight at 1 if there are "
    "no later rounds. adjusted.asymmetry_mirrored adds terms that treat true and false alike.",
    PREREGISTERED.format("the weights"),
    "Tests are at .05, two-sided unless stated. The report's other estimates are secondary.",
]


def outline(protocol: Protocol) -> Outline:
    return Outline(list(HYPOTHESES), list(MEASURES), list(ANALYSES))
