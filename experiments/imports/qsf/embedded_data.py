"""Embedded data. A protocol can't set a value on the way, so each field becomes whatever it was set from."""

import re
from collections import Counter
from collections.abc import Iterator

from experiments.protocol.base import MAX_TEXT
from experiments.protocol.cells import cell_of
from experiments.protocol.expressions import parse_expression

from .conditions import constant
from .items import quoted
from .locators import as_formula, calculation, cases_of, checked
from .logic import all_of, formula_of
from .markup import plain
from .names import slug
from .scope import Cases, Scope, Term, Unsupported
from .survey_file import Json, all_of_flow, as_figure, as_list, as_map, as_string, kind_of
from .texts import MAX_VARIABLES, PIPED, markdown_of

RECORDED = re.compile(
    r"(?i)prolific_?p?id|(study|session|worker|assignment|hit|project|participant|response)_?id|q_total.*"
)
MAX_SCORES = 100


def settings_in(flow: list[Json]) -> Iterator[tuple[str, str | None]]:
    """Each field with its value, or with None if it comes from outside."""
    for element in (each for each in flow if kind_of(each) == "EmbeddedData"):
        for setting in map(as_map, as_list(element.get("EmbeddedData"))):
            if name := as_string(setting.get("Field") or setting.get("Description")):
                is_given = setting.get("Type") != "Recipient" and "Value" in setting
                yield name, as_string(setting["Value"]) if is_given else None


def step_of(name: str, value: str | None) -> int | float | None:
    """What a value such as `$e{ e://Field/count + 1 }` adds to its own field."""
    own = rf"(?:\$\{{)?e://Field/{re.escape(name)}\}}?"
    found = re.fullmatch(rf"\s*\$e\{{\s*{own}\s*([+-])\s*([\d.]+)\s*\}}\s*", value or "")
    return as_figure(found[1] + found[2]) if found else None


class EmbeddedData:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        settings = settings_in(list(all_of_flow(scope.file.flow)))
        self.times_set = Counter(name for name, value in settings if value is not None)
        self.counted: dict[str, str] = {}
        """Within a part of a randomiser, the formula of each field that counts the parts."""
        self.stored: set[str] = set()
        """The fields that became a factor, a draw or a shared value."""

    def set(self, element: Json) -> None:
        scope, place = self.scope, as_string(element.get("FlowID"))
        for name, value in settings_in([element]):
            if value is None:
                self._from_outside(name, place)
                continue
            try:
                scope.fields[name] = self._settings(name, value, place) + scope.fields.get(name, [])
            except Unsupported as cause:
                scope.fields[name] = [(scope.path, Term()), *scope.fields.get(name, [])]
                happened = f"The embedded data {quoted(name)} is set from {cause}, so it has no value."
                scope.items.add(place, f"field:{name}", happened, "If you need it, add a score that computes it.")

    def _from_outside(self, name: str, place: str) -> None:
        if name in self.times_set:
            self.scope.fields.setdefault(name, [])
        elif not RECORDED.fullmatch(name):
            self.scope.items.add(
                place,
                f"field:{name}",
                f"The embedded data {quoted(name)} came from the link, a contact list or a script. It isn't recorded.",
                "If it names a condition, add a factor. If you need it otherwise, ask for it in a question.",
            )

    def _settings(self, name: str, value: str, place: str) -> Cases:
        scope = self.scope
        if (step := step_of(name, value)) is not None:
            if name in self.counted:
                return [(True, Term(self.counted[name]))]
            if scope.path is not True:
                # Kept as one sum, since a case for each branch would double at every step.
                path, scope.path = scope.path, True
                try:
                    return [(True, Term(checked(f"({self.so_far(name)} + ({step} if {formula_of(path)} else 0))")))]
                finally:
                    scope.path = path
            scope.fields.setdefault(name, [])
        return [(all_of([scope.path, condition]), term) for condition, term in self._cases(name, value, place)]

    def so_far(self, name: str) -> str:
        formula = as_formula(self.scope, self.scope.cases(name), empty="0")
        return formula[1:-1] if formula.endswith(" else 0))") else formula

    def _cases(self, name: str, value: str, place: str) -> Cases:
        scope, is_only = self.scope, self.times_set[name] == 1
        if piped := PIPED.fullmatch(value.strip()):
            cases: Cases = (
                [(True, calculation(scope, piped[1]))] if piped[2] is None else cases_of(scope, piped[2], name)
            )
            if (piped[2] or "").startswith("rand:") and is_only:
                self.stored.add(name)
                scope.origin["conditions"][cases[0][1].formula] = {"columns": [name]}
            return cases
        if PIPED.search(value):
            return [(True, Term(template=markdown_of(scope, place, value, inline=True)))]
        variables = scope.document["variables"]
        if scope.path is True and is_only and plain(value) and len(variables) < MAX_VARIABLES // 2:
            variables[key := scope.names.new(slug(name, "field"))] = cell_of(plain(value)[:MAX_TEXT])
            self.stored.add(name)
            return [(True, Term(key, value))]
        return [(True, constant(value))]

    def finish(self) -> None:
        """What was calculated from answers becomes a score, so that it is exported."""
        scope, unstored = self.scope, []
        for name in (each for each in scope.fields if each not in self.stored):
            try:
                formula = as_formula(scope, cases := scope.cases(name), empty="none")
            except Unsupported:
                formula, cases = '""', []
            used = {each.name for each in parse_expression(formula).references}
            is_number = '"' not in re.sub(r'== "\w*"|"\w*" in|in \[.*?\]', "", formula) and " | label" not in formula
            is_number &= any(term.formula.startswith("(") for _, term in cases) and ".position" not in formula
            if is_number and used and len(scope.document["scores"]) < MAX_SCORES:
                scope.document["scores"][scope.names.new(slug(name, "field"))] = {"label": name, "formula": formula}
            else:
                unstored.append(quoted(name))
        if unstored:
            scope.items.add(
                "",
                "unstored-fields",
                f"Texts and logic follow this embedded data, but exports lack it: {', '.join(unstored)}.",
                "Exports have the answers, conditions and orders that it was set from. Add a score if you need more.",
            )
