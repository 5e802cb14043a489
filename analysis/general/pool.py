"""Who meets which conditions and items in one test. Studies of any size are dealt from it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from analysis.core.effects import Difference
from analysis.core.results import Estimate
from analysis.power.analytic import Formula
from analysis.stats.design import ModelFrame
from experiments.errors import CredenceError
from experiments.protocol.schema import Protocol
from experiments.protocol.variates import Variate

from .assumptions import YES_NO, Assumptions
from .hypotheses import Effect, levels_in
from .planned_tests import PlannedTest
from .population import Population, Rows, Sample
from .power_formula import DesignFormula
from .rows import PERSON, expected_rows
from .specification import varies_within, width


class Pool:
    def __init__(self, protocol: Protocol, test: PlannedTest, more: Sequence[Variate]) -> None:
        """`more` are further parts of the design that simulated answers depend on."""
        self.protocol, self.test, self.loop = protocol, test, test.outcome.loop
        self.variates = list(dict.fromkeys([*test.variates, *(each for each in more if each.loop in ("", self.loop))]))
        rows = expected_rows(protocol, self.loop, self.variates, complete=False)
        self.people = int(rows[PERSON].astype(int).max()) + 1
        self.people += -self.people % len(protocol.cells)
        self.rows = rows.dropna(subset=[each.column for each in test.variates]).reset_index(drop=True)
        self.counts = np.bincount(self.rows[PERSON].astype(int), minlength=self.people)
        self.rows_per_person = len(self.rows) / self.people

    def studies(self, population: Population, people: int, rng: np.random.Generator) -> Iterator[list[Estimate]]:
        """The tests of one study after another. They share their cells and predictors, and have new answers."""
        table, test = self._dealt(people, rng), self.test
        for each in (each for each in self.variates if each.name in self.protocol.draws and each.kind == "number"):
            # The pool only stands in for a drawn number, so it is brought to the real one's mean and spread.
            if (real := population.assumptions.predictors.get(each.name)) and (drawn := self.rows[each.column]).std():
                table[each.column] = real.mean + real.sd * (table[each.column] - drawn.mean()) / drawn.std()
        sample = Sample(population, self._rows(table), rng, int(rng.integers(2**62)))
        for each in (each for each in test.variates[1:] if each.is_answer):
            values = sample.values(each, self.loop)
            table[each.column] = pd.Categorical(values, each.levels) if each.levels else values
        design = ModelFrame(table.drop(columns=test.outcome.column), test.specification.formula)
        while True:
            model = test.specification.fit_design(design, sample.redraw(test.outcome))
            yield [effect.estimate(model, test.direction) for effect in test.effects]

    def _dealt(self, people: int, rng: np.random.Generator) -> pd.DataFrame:
        """Cells are filled evenly, as they are in a real study. The pool has its people in the order of the cells."""
        cells = len(self.protocol.cells)
        rounds = (np.arange(math.ceil(people / cells)) + rng.integers(self.people)) % (self.people // cells)
        picked = rng.permuted(rounds[:, None] * cells + np.arange(cells), axis=1).ravel()[:people]
        picked = picked[self.counts[picked] > 0]
        counts, firsts = self.counts[picked], (self.counts.cumsum() - self.counts)[picked]
        rows = np.arange(counts.sum()) + (firsts - (counts.cumsum() - counts)).repeat(counts)
        return self.rows.take(rows).reset_index(drop=True).assign(**{PERSON: np.arange(len(picked)).repeat(counts)})

    def _rows(self, table: pd.DataFrame) -> dict[str, Rows]:
        designed = [each for each in self.variates if not each.is_answer]
        design = {each.name: table[each.column].to_numpy(object if each.levels else float) for each in designed}
        person = table[PERSON].to_numpy()
        people, firsts = np.unique(person, return_index=True)
        rows = {"": Rows(people, 0 * people, {name: values[firsts] for name, values in design.items()})}
        if self.loop:
            item = pd.Index(list(self.protocol.items[self.loop])).get_indexer(pd.Index(table[self.loop].astype(str)))
            rows[self.loop] = Rows(person, item, design)
        return rows

    def pattern(self, assumptions: Assumptions, effect: Effect) -> dict[Difference, float]:
        """The differences that make an effect of d = 1. Of several levels, the first and last are that far apart."""
        names, levels = assumptions.names_of(effect.term), levels_in(self.rows, self.test.variates)
        if self.test.outcome.name not in assumptions.outcomes or not assumptions.predictors.keys() >= set(names):
            raise CredenceError(f"{self.test.name} can't be simulated, because it rests on a check or on a constant.")
        predictors = [assumptions.predictors[name] for name in names]
        found: dict[Difference, float] = Counter()  # type: ignore[assignment]

        def add(parts: Sequence[tuple[int, str | None]], size: float) -> None:
            named = ((predictors[place], level) for place, level in parts)
            found[assumptions.difference(self.test.outcome.name, named)] += size

        if not effect.is_contrast:
            ends = [
                _ends(levels[column], bool(each.levels)) for column, each in zip(effect.term, predictors, strict=True)
            ]
            for corner in product(*ends):
                add([(place, level) for place, (level, _) in enumerate(corner)], math.prod(size for _, size in corner))
            return found
        # Cell means follow the weights, and the cells with positive weights are 1 above the others.
        weights = np.array([weight for weight, _ in effect.weights])
        places, unit = range(len(predictors)), np.abs(weights).sum() / 2 / np.square(weights).sum()
        for (weight, cell), size in product(effect.weights, places):
            for some in combinations(places, size + 1):
                share = math.prod(1 / len(predictors[place].levels) for place in places if place not in some)
                add([(place, str(cell[effect.term[place]])) for place in some], weight * unit * share)
        return found

    def formula(self, assumptions: Assumptions, effect: Effect, label: str) -> Formula:
        test, rows, specification = self.test, self.rows, self.test.specification
        columns = {name for term in specification.terms for name in term}
        within = {name for name in columns if self.loop and varies_within(rows, name, PERSON)}
        between = [term for term in specification.terms if not set(term) & within]
        factors = [each.column for each in test.variates if each.source == "factor" and each.column in columns]
        groups = math.prod(rows[name].nunique() for name in factors)
        # People who aren't asked the outcome have to be recruited too.
        asked = np.count_nonzero(self.counts) / self.people
        df_effect = 1 if effect.weights else width(rows, effect.term)
        is_plain = not self.loop and asked == 1 and test.direction == "two-sided" and not specification.terms[1:]
        if is_plain and groups == 2 and test.outcome.kind == "number":
            return Formula.two_groups(f"A t test between two equal groups ({label})")
        shares = {key: each.default for key, each in assumptions.own_settings(test.outcome.name).items()}
        own, items = set(effect.term) & within, rows[self.loop].nunique() if specification.item_coefficients else 0
        of_items = {name for name in effect.term if items and varies_within(rows, name, self.loop)}

        def variance(part: set[str], of_people: bool) -> float:
            """Of the random effect that the effect is tested against."""
            intercepts, slopes = ("people", "people_slopes") if of_people else ("items", "item_slopes")
            if not part:
                return shares.get(intercepts, 0)
            terms = [set(term) for term in assumptions.slopes(test.outcome.name, of_people)]
            has_slope = set(assumptions.names_of(tuple(part))) in terms
            return shares[slopes] / len(terms) / width(rows, tuple(part)) if has_slope else 0

        by_person = variance(own, True)
        return DesignFormula(
            "crossed" if items else "within" if own else "between",
            self._description(effect, label, bool(own), items, shares),
            groups,
            1 + sum(width(rows, term) for term in between),
            signal=self._signal(assumptions, effect) * asked,
            df_effect=df_effect,
            one_sided=test.direction != "two-sided",
            seen=self.rows_per_person / asked,
            by_person=by_person,
            residual=1 - sum(share for key, share in shares.items() if key not in ("mean", "sd")),
            within_df=width(rows, tuple(own)) if own else 1,
            items=items,
            item_coefficients=specification.item_coefficients,
            by_item=variance(of_items, False),
        )

    def _signal(self, assumptions: Assumptions, effect: Effect) -> float:
        """The variance of the effect's pattern over equally filled cells, and over numbers with an SD of 1."""
        pattern = self.pattern(assumptions, effect)
        present = levels_in(self.rows, self.test.variates)
        predictors = [assumptions.predictors[name] for name in assumptions.names_of(effect.term)]
        values = [
            present[column] or each.levels or (each.mean - each.sd, each.mean + each.sd)
            for column, each in zip(effect.term, predictors, strict=True)
        ]
        cells = [dict(zip((each.name for each in predictors), cell, strict=True)) for cell in product(*values)]
        return float(np.var([sum(size * each.code(cell) for each, size in pattern.items()) for cell in cells]))

    def _description(self, effect: Effect, label: str, is_within: bool, items: int, shares: dict[str, float]) -> str:
        test = ("A one-sided" if self.test.direction != "two-sided" else "A") + " t" if effect.weights else "An F"
        where = f"over people and {items} items" if items else "within people" if is_within else "between people"
        notes = ["d is a difference between differences" if effect.term[1:] and not effect.is_contrast else ""]
        notes += ["d is between the lowest and the highest level" if not effect.weights else ""]
        notes += ["a slope's d is for one SD" if any(self.rows[name].dtype == float for name in effect.term) else ""]
        notes += ["for yes or no, d is Cohen's h" if self.test.outcome.kind == "binary" else ""]
        notes += [f"a person's answers correlate {shares['people']:g}" if self.loop else ""]
        return f"{test} test {where} ({'; '.join([label, *filter(None, notes)])})"


def _ends(levels: Sequence[str], is_category: bool) -> list[tuple[str | None, float]]:
    if not levels:
        return [(YES_NO[0] if is_category else None, 1)]
    return [(levels[0], 0.5), (levels[-1], -0.5)]
