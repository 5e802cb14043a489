from collections import Counter
from collections.abc import Container
from functools import cached_property
from random import Random
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from experiments.languages import _, phrase

from .base import AnswerError, Description, Question, Values
from .rows import Entry, WithRows
from .scales import Scale


class Rank(Scale):
    if_blank: ClassVar[str] = phrase("Select a rank")
    is_interdependent: ClassVar[bool] = True

    @property
    def ranks(self) -> list[tuple[int, int]]:
        return [(rank, rank) for rank in self.points]

    def describe(self) -> Description:
        return Description("number", f"a rank from 1 (first) to {self.max} (last)")


class Ranking(WithRows):
    """Things to put in order. Each row is stored as its rank, where 1 is first."""

    type: Literal["ranking"]
    rows: list[Entry] = Field(min_length=2, max_length=50)
    """What is ranked."""
    shuffle: bool = False
    """Whether each person gets the rows in a random order."""

    type_label: ClassVar[str] = "Ranking"
    printed_as: ClassVar[str] = "Each gets a different number:"
    is_interdependent: ClassVar[bool] = True

    @model_validator(mode="after")
    def _fits_rows(self) -> Self:
        self.require_keys_on_rows()
        return self

    @cached_property
    def parts(self) -> list[Question]:
        return [Rank.model_construct(type="scale", max=len(self.rows), **self.keys_for(row)) for row in self.rows]

    @property
    def assets(self) -> list[str]:
        return ["questions"]

    def describe(self) -> Description:
        return self.parts[0].describe()

    def settled(self, values: Values) -> Values:
        counts = Counter(values.values())
        if None in counts and len(counts) > 1:
            raise AnswerError("incomplete", _("Give every item a rank, or leave them all blank"))
        if tied := [rank for rank, count in counts.items() if rank and count > 1]:
            raise AnswerError("tied", _("Use each rank only once; more than one item has rank {rank}", rank=tied[0]))
        return values

    def fitted(self, values: Values, kept: Container[str], rng: Random) -> Values:
        if all(value is None for value in values.values()):
            return values
        holders = {rank: name for name, rank in values.items() if name in kept and isinstance(rank, int)}
        free = [rank for rank in range(1, len(values) + 1) if rank not in holders]
        # In the order of the ranks that were simulated, so that a planted effect survives.
        others = sorted((rank, rng.random(), name) for name, rank in values.items() if name not in holders.values())
        holders |= {rank: name for rank, (_, _, name) in zip(free, others, strict=True)}
        return {name: rank for rank, name in holders.items()}
