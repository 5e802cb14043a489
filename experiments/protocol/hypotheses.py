"""The hypotheses that a protocol declares under `analyses`."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from .base import Finite, Name, Part, PlainText
from .errors import CodedError

Key = Annotated[str, StringConstraints(pattern=r"^[^\x00]+$", max_length=1000)]
Direction = Literal["two-sided", "greater", "less"]


class Hypothesis(Part):
    """A confirmatory test. It rests on its contrasts if it has any, or else on its interactions, or else on its
    predictors. The model's other terms are reported beside it."""

    claim: PlainText = ""
    """The hypothesis in your own words, for the report and the preregistration."""
    outcome: Key
    """A question or a score. For one option of a choice, write `NAME=OPTION`."""
    predictors: list[Key] = Field(min_length=1, max_length=6)
    """Factors, columns of materials such as `story.frame`, questions or scores."""
    covariates: list[Key] = Field([], max_length=12)
    """What the test adjusts for, named in the same way."""
    interactions: list[Annotated[list[Key], Field(min_length=2, max_length=4)]] = Field([], max_length=12)
    """Each is a list of predictors or covariates, such as `[frame, source]`."""
    contrasts: dict[Name, Annotated[dict[Key, Finite], Field(min_length=2, max_length=100)]] = Field({}, max_length=20)
    """Planned contrasts. Each gives weights that sum to zero to levels, as in `{gain: 1, loss: -1}`, or to cells, which
    are written like `"frame=gain, source=expert"`."""
    direction: Direction = "two-sided"
    """`greater` predicts a positive contrast or slope, or a higher outcome at the first of two levels than at the
    second. `less` predicts the opposite. Both make the test one-sided."""

    @property
    def names(self) -> list[str]:
        return [self.outcome, *self.predictors, *self.covariates]

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        names = self.names
        if twice := [name for name in names if names.count(name) > 1]:
            raise CodedError("variable_repeated", f"`{twice[0]}` can have only one role in a hypothesis")
        for interaction in self.interactions:
            if stray := [name for name in interaction if name not in names[1:]]:
                message = f"`{stray[0]}` is in an interaction, so it must be a predictor or a covariate too"
                raise CodedError("interaction_incomplete", message)
            if len(set(interaction)) < len(interaction):
                raise CodedError("interaction_incomplete", "an interaction can't name the same variable twice")
        for name, weights in self.contrasts.items():
            size = sum(map(abs, weights.values()))
            # Thirds are typed as 0.33 or 0.333, and are then centred exactly.
            if not 0 < size < 1e9 or abs(sum(weights.values())) > size * 0.006:
                message = f"the weights of `{name}` must sum to zero, and they can't all be zero"
                raise CodedError("contrast_unbalanced", message)
        return self
