"""What each column of the life-event tables means."""

from experiments.spreadsheets.columns import Column

VALENCES = ("negative", "positive", "neutral")
TARGET, TARGETS = "target", ("self", "other")
"""The factor or column that says whose chance is estimated, and its usual levels."""

TRIAL_INPUTS = [
    Column("participant", "The participant's pseudonym"),
    Column("event", "The event"),
    Column("valence", "Whether the event is negative, positive or neutral"),
    Column("base_rate", "The chance for the average person that was shown, in percent", "number"),
    Column("base_rate_estimate", "Estimated chance for the average person, in percent", "number"),
    Column("risk_before", "Own chance before seeing the base rate, in percent", "number"),
    Column("risk_after", "Own chance after seeing the base rate, in percent", "number"),
]

RECALL = Column("recall", "The base rate as the person later remembered it, in percent", "number")
RECALL_ERROR = Column("recall_error", "How far recall lies from base_rate, either way, in points", "number")

TRIAL_MEASURES = [
    Column("estimation_error", "The base rate shown minus the person's estimate of it, in points", "number"),
    Column("update", "How far their own chance moved: risk_after − risk_before, in points", "number"),
    Column(
        "log_evidence", "Log odds of base_rate minus those of base_rate_estimate, each kept within 0.5–99.5%", "number"
    ),
    Column(
        "good_news",
        "Whether a negative event was rarer, or a positive one commoner, than estimated. Blank if neutral",
        "integer",
        {0: "Bad news, or none", 1: "Good news"},
    ),
    Column("rational_prediction", "The risk_after that Bayes' rule predicts, in percent", "number"),
    Column("rational_update", "How far Bayes' rule would move their own chance, in points", "number"),
    Column("deviation", "How far risk_after lies above rational_prediction, in points", "number"),
]

PERSON_MEASURES = [
    Column("n_trials", "Complete trials", "integer"),
    Column("best_rule", "Rule that fits best"),
    Column("share_unchanged", "Share of answers left unchanged", "number"),
    Column("share_copied", "Share that equal the base rate", "number"),
    Column("rational_r2", "Own rational R²", "number"),
    Column("mean_estimation_error", "Mean estimation error", "number"),
    Column("mean_abs_estimation_error", "Mean size of estimation error", "number"),
    Column("mean_update", "Mean update", "number"),
    Column("mean_abs_update", "Mean size of update", "number"),
    Column("mean_rational_update", "Mean rational update", "number"),
    Column("mean_abs_rational_update", "Mean size of rational update", "number"),
    Column("mean_deviation", "Mean deviation from rational", "number"),
    Column("n_good_news", "Trials with good news", "integer"),
    Column("trait_optimism", "Trait optimism", "number"),
    Column("age", "Age", "number"),
]

PERSON_ESTIMATES = [
    Column("alpha", "Alpha: weight on evidence", "number"),
    Column("alpha_se", "Alpha's posterior SD", "number"),
    Column("alpha_lower", "Alpha's lower 95% limit", "number"),
    Column("alpha_upper", "Alpha's upper 95% limit", "number"),
    Column("alpha_label", "Updating"),
    Column("beta", "Beta in Powell's optimism model", "number"),
    Column("beta_se", "Beta's posterior SD", "number"),
    Column("beta_lower", "Beta's lower 95% limit", "number"),
    Column("beta_upper", "Beta's upper 95% limit", "number"),
    # Pages leave out beta_label, which calls people pessimists for habits that are no bias. They show best_rule.
]
