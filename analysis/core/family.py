"""Which code analyses which family. Only import paths, so that web workers can read this without loading pandas."""

from dataclasses import dataclass

from experiments.errors import CredenceError

DEFAULT_SEED = 1
METHOD = 2
"""Raise it when the same data would give other findings, so that stored results are marked stale."""


@dataclass(frozen=True)
class Stage:
    """One step of an analysis. Its results are added to those of the stages before it."""

    name: str
    function: str
    """The path of a function `(Dataset, Context) -> Results`."""
    slow: bool = False
    """Slow stages run in `analyze` and in jobs, never while a page waits."""

    @property
    def weight(self) -> int:
        """Its share of the progress bar. A fit takes seconds or minutes, and the other stages a fraction of one."""
        return 49 if self.slow else 1


@dataclass(frozen=True)
class Prediction:
    """Two columns of the trials table, which a participant's page plots against each other."""

    predicted: str
    observed: str
    what: str


@dataclass(frozen=True)
class Outline:
    """What a family's analysis commits a preregistered study to, in sentences."""

    hypotheses: list[str]
    measures: list[str]
    analyses: list[str]


@dataclass(frozen=True)
class Analysis:
    stages: tuple[Stage, ...]
    family: str = ""
    """The path of the `experiments.families.Family`."""
    trial_format: str = ""
    """The path of a function `(Protocol) -> TrialFormat`, which declares what a `--trials` file holds."""
    outline: str = ""
    """The path of a function `(Protocol) -> Outline`."""
    predictions: tuple[Prediction, ...] = ()
    """The first that a person's trials have is plotted."""
    has_sensitivity: bool = False
    """Whether a stage reads `Context.options["sensitivity"]`."""

    def options(self, *, sensitivity: bool) -> dict[str, bool]:
        if sensitivity and not self.has_sensitivity:
            raise CredenceError("This kind of study has no sensitivity table to ask for.")
        return {"sensitivity": True} if sensitivity else {}

    @property
    def has_fit(self) -> bool:
        return any(stage.slow for stage in self.stages)

    @property
    def quick_stages(self) -> tuple[Stage, ...]:
        return tuple(stage for stage in self.stages if not stage.slow)


ANALYSES = {
    "life_events": Analysis(
        family="analysis.life_events.family:LifeEvents",
        trial_format="analysis.life_events.trial_format:trial_format",
        outline="analysis.life_events.outline:outline",
        predictions=(Prediction("rational_update", "update", "change in own risk (points; predicted by Bayes' rule)"),),
        has_sensitivity=True,
        stages=(
            Stage("verdict", "analysis.life_events.verdict:judge"),
            Stage("measures", "analysis.life_events.summary:summarise"),
            Stage("models", "analysis.life_events.fitting.stage:fit_models", slow=True),
            Stage("comparisons", "analysis.life_events.comparisons:compare"),
        ),
    ),
    "mock_trial": Analysis(
        family="analysis.mock_trial.family:MockTrial",
        trial_format="analysis.mock_trial.trial_format:trial_format",
        outline="analysis.mock_trial.outline:outline",
        predictions=(
            Prediction("predicted_update", "aligned_update", "change in belief toward their own side"),
            Prediction("predicted_affect", "observed_affect", "feeling about their role"),
        ),
        stages=(Stage("statistics", "analysis.mock_trial.summary:summarise"),),
    ),
}

DESCRIPTIVES = Analysis(stages=(Stage("descriptives", "analysis.general.descriptives:describe"),))


def analysis_of(family: str | None) -> Analysis:
    if family and family not in ANALYSES:
        raise CredenceError(f"There is no family {family}. They are: {', '.join(sorted(ANALYSES))}.")
    return ANALYSES[family] if family else DESCRIPTIVES
