"""The survey flow: blocks, branches, groups, randomisers, loops and ends."""

import math
from collections import Counter

from experiments.protocol.base import MAX_TEXT
from experiments.protocol.cells import cell_of
from experiments.protocol.consistency import MAX_CELLS

from .blocks import Blocks
from .conditions import condition_of
from .consent import take_farewell
from .embedded_data import EmbeddedData, settings_in, step_of
from .ends import Ends, note_ending
from .entries import entries
from .items import quoted
from .locators import answer_of, question_parts
from .logic import Condition, Test, all_of, among
from .markup import as_markdown, plain
from .names import Names, slug
from .nodes import Node
from .randomisers import PART, alternatives, as_randomisers, hoisted, is_counterbalanced, label_of
from .scope import LoopRows, Scope, Term, Unsupported
from .survey_file import BLOCKS, Json, all_of_flow, as_figure, as_map, as_string, at, flow_of, kind_of, qids_of
from .texts import PIPED

MAX_FACTORS, MAX_TABLES, MAX_ROWS = 12, 99, 1000
ELEMENT_NAMES = {
    "WebService": "A web service",
    "Authenticator": "An authenticator",
    "ReferenceSurvey": "A library block",
}


class Flow:
    def __init__(self, scope: Scope, absorbed: set[str]) -> None:
        self.scope, self.data = scope, EmbeddedData(scope)
        self.ends = Ends(scope)
        self.blocks = Blocks(scope, self.ends, absorbed)
        self.uses = Counter(as_string(each.get("ID")) for each in all_of_flow(scope.file.flow))
        self.met: set[str] = set()

    def convert(self) -> Node:
        top = Node({}, flow=self._sequence(self.scope.file.flow, is_top=True)[0])
        self.data.finish()
        self.ends.settle(top)
        return top

    def _sequence(self, flow: list[Json], is_top: bool = False) -> tuple[list[Node], bool]:
        """And whether everyone has left by its end."""
        nodes: list[Node] = []
        for element in flow:
            if kind_of(element) == "EndSurvey":
                if is_top:
                    note_ending(self.scope, as_string(element.get("FlowID")), as_map(element.get("Options")))
                return nodes + ([] if is_top or self.scope.path is False else [self.ends.add(element)]), True
            nodes += self._element(element)
        return nodes, False

    def _element(self, element: Json) -> list[Node]:
        scope, kind, place = self.scope, kind_of(element), as_string(element.get("FlowID"))
        if kind == PART:
            return self.blocks.screens(element)
        if kind in BLOCKS:
            return self._block(element)
        if kind == "EmbeddedData":
            self.data.set(element)
            return []
        if kind == "Branch":
            condition = condition_of(scope, element.get("BranchLogic"), place, "branch logic")
            if condition is False and take_farewell(scope, element):
                return []
            return self._under(element, condition)
        if kind in ("BlockRandomizer", "Randomizer"):
            return self._randomiser(element)
        if kind != "Group":
            happened = f"{ELEMENT_NAMES.get(kind) or f'The flow element {quoted(kind)}'} was left out."
            scope.items.add(place, "element", happened, "Check what it did in Qualtrics, and rebuild it if it matters.")
        return self._sequence(flow_of(element))[0]

    def _group(self, element: Json, flow: list[Node], name: str = "", **keys: object) -> Node:
        name = name or self.scope.node_names.new(label_of(self.scope.file, element))
        self.scope.items.places[place := as_string(element.get("FlowID"))] = (name, "")
        return Node({"group": name, **keys}, place, flow=flow)

    def _under(self, element: Json, condition: Condition, flow: list[Json] | None = None) -> list[Node]:
        scope, fields = self.scope, dict(self.scope.fields)
        with scope.under(condition), self.ends.within_branch():
            nodes, has_ended = self._sequence(flow_of(element) if flow is None else flow)
        if has_ended or condition is False:
            scope.fields = {name: fields.get(name, []) for name in scope.fields if name in fields or not has_ended}
        if len(nodes) > 1:
            nodes = [self._group(element, nodes)]
        for node in nodes:
            node.when = all_of([condition, node.when])
            scope.items.places.setdefault(as_string(element.get("FlowID")), (node.name, ""))
        return nodes

    def _block(self, element: Json) -> list[Node]:
        scope, id_ = self.scope, as_string(element.get("ID"))
        if not (block := scope.file.block_of(element)):
            if id_ not in scope.file.blocks:
                scope.items.add(id_, "absent", "The flow has a block that the file doesn't hold.", "Add it by hand.")
            return []
        if scope.path is False and self.uses[id_] > 1:
            self.uses[id_] -= 1
            return []
        if scope.path is False:
            happened = (
                f"Nobody comes to the block {quoted(as_string(block.get('Description')))}. It is kept, but hidden."
            )
            scope.items.add(id_, "hidden", happened, "Change its condition, which is “false”, or delete it.")
        if id_ in self.met and any(each.answers for qid in qids_of(block) for each in scope.asked.get(qid, [])):
            scope.items.add(
                id_,
                "repeated",
                f"The block {quoted(as_string(block.get('Description')))} stands in the flow more than once. "
                "Each appearance has questions of its own, and the later ones have names with “copy” in them.",
                "Edit the copies together, and combine their columns with a score or in your analysis.",
            )
        self.met.add(id_)
        if at(block, "Options", "Looping") in ("Static", "Question"):
            nodes = self._loop(block)
        else:
            nodes = self._sequence(as_randomisers(scope, block))[0]
        scope.items.places.setdefault(id_, (nodes[0].name if nodes else "", ""))
        return nodes

    def _loop(self, block: Json) -> list[Node]:
        scope, id_, settings = self.scope, as_string(block.get("ID")), as_map(at(block, "Options", "LoopingOptions"))
        name = slug(as_string(block.get("Description")), "loop")[:25].rstrip("_")
        name = Names(scope.names.taken | scope.node_names.taken).new(name)
        scope.names.taken.add(name)
        scope.node_names.taken.add(name)
        rows = {as_string(key): as_map(row) for key, row in as_map(settings.get("Static")).items()}
        when: Condition = True
        try:
            if at(block, "Options", "Looping") == "Question":
                rows, when = self._rows_by_answer(name, as_string(settings.get("Locator")), rows)
            if not 0 < len(rows) <= MAX_ROWS or len(scope.document["materials"]) >= MAX_TABLES:
                raise Unsupported(f"no rows or over {MAX_ROWS:,}, or is one of over {MAX_TABLES} loops")
        except Unsupported as cause:
            happened = f"The block's loop and merge has {cause}. The block is now shown once."
            scope.items.add(id_, "loop", happened, "Add a loop over a table of materials.")
            return self._sequence(as_randomisers(scope, block))[0]
        scope.loop = loop = LoopRows(name, rows)
        nodes = self._under(block, when, as_randomisers(scope, block))
        scope.loop = None
        if not nodes:
            return []
        table: list[Json] = [{name: cell_of(key)} for key in rows]
        scope.document["materials"][name] = table
        for cells, row in zip(table, rows.values(), strict=True):
            for number in dict.fromkeys([*(key for key in row if key.isdecimal()), *loop.columns]):
                html = as_string(row.get(number))
                cells[f"field_{number}"] = cell_of(plain(html)[:MAX_TEXT]) if plain(html) else None
                if loop.columns.get(number):
                    cells[f"field_{number}_markdown"] = as_markdown(html).text[:MAX_TEXT] or None
        order = as_string(settings.get("Randomization"))
        sample = int(as_figure(settings.get("TotalRandSubset")) or 0) if order == "Subset" else 0
        keys = {"loop": name, "over": name, "shuffle": order in ("All", "Subset"), "sample": max(sample, 0) or None}
        if when is not True and sample:
            happened = "The loop's random few are now drawn from all the choices, not from those that a person chose."
            scope.items.add(id_, "loop-subset", happened, "Remove the limit on rows if everyone needs some.")
        is_plain_group = when is True and "group" in nodes[0].keys and not nodes[0].is_reordered
        return [Node(keys, id_, flow=nodes[0].flow if is_plain_group and nodes[0].when is True else nodes)]

    def _rows_by_answer(self, name: str, locator: str, rows: dict[str, Json]) -> tuple[dict[str, Json], Condition]:
        """A row for each choice or number that the earlier question could have been given, and which are shown."""
        qid, wanted, _ = question_parts(locator)
        answer = answer_of(self.scope.appearances(qid)[0], [], qid)
        if "MergeOnNumericResponse" in locator and (most := as_figure(locator.rpartition("v=")[2])):
            numbers = map(str, range(1, min(int(most), MAX_ROWS) + 1))
            return {n: rows.get(n, {}) | {"1": n} for n in numbers}, Test(f"{name}.{name} <= {answer.name}")
        if (
            wanted not in ("SelectedChoices", "UnselectedChoices", "AllChoices", "DisplayedChoices")
            or not answer.values
        ):
            raise Unsupported(f"the rule {quoted(locator)}")
        choices = entries(self.scope, qid, self.scope.file.questions[qid], "Choices")
        rows = {e.id: rows.get(e.id, {}) | {"1": e.text, "0": str(answer.values[e.id])} for e in choices}
        test = f"{name}.field_0 {'in' if answer.kind == 'several' else '=='} {answer.name}"
        return rows, Test(test, wanted == "UnselectedChoices") if wanted.endswith("electedChoices") else True

    def _randomiser(self, element: Json) -> list[Node]:
        parts = flow_of(element)
        count = int(as_figure(element.get("SubSet")) or len(parts))
        if len(parts) < 2:
            return self._sequence(parts)[0]
        factors = self.scope.document["factors"]
        if count == 1 and not self.scope.loop and len(factors) < MAX_FACTORS:
            levels = alternatives(element)
            if math.prod(map(len, factors.values())) * len(levels) <= MAX_CELLS:
                return self._factor(element, levels)
        return self._shuffle(element, parts, min(max(count, 1), len(parts)))

    def _factor(self, element: Json, parts: list[Json]) -> list[Node]:
        scope, place = self.scope, as_string(element.get("FlowID"))
        flows = [flow_of(each) if kind_of(each) == "Group" else [each] for each in parts]
        settings = [{name: plain(v) for name, v in settings_in(flow) if v and not PIPED.search(v)} for flow in flows]
        naming = [name for name in settings[0] if len({each.get(name) for each in settings} - {None}) == len(parts)]
        field = min(naming, key=lambda name: max(len(each[name]) for each in settings) > 30, default="")
        names = Names(["use"])
        words = [each[field] for each in settings] if field else []
        if words and all(word.isascii() and word.isdecimal() and word == str(int(word[:9])) for word in words):
            levels: tuple[object, ...] = tuple(map(int, words))
        elif words and max(map(len, words)) <= 30:
            levels = tuple(names.new(slug(word, "level")) for word in words)
        else:
            levels = tuple(names.new(label_of(scope.file, each)) for each in parts)
        factor = scope.names.new(slug(field or "condition"))
        scope.document["factors"][factor] = list(levels)
        self.data.stored.add(field)
        known = [[w, *self._known_as(part)] for w, part in zip(words or [""] * len(parts), parts, strict=True)]
        randomisers = [as_string(each.get("FlowID")) for each in all_of_flow([element]) if "SubSet" in each]
        scope.origin["conditions"][factor] = {
            "columns": [*filter(None, [field]), *(f"{each}_DO" for each in randomisers)],
            "levels": {str(level): [n[:200] for n in each if n] for level, each in zip(levels, known, strict=True)},
        }
        before, flows, after = hoisted(flows)
        nodes = self._sequence(before)[0]
        blocks = is_counterbalanced(flows)
        for level, part, flow in zip(levels, parts, flows, strict=True):
            own = [each for each in flow if kind_of(each) == "EmbeddedData"] if blocks else flow
            nodes += self._under(part, among(factor, [level], levels), own)
        if blocks:
            groups = [self._group(each, self._element(each)) for each in blocks]
            reverse_if = scope.formula(among(factor, [levels[1]], levels), place)
            nodes.append(self._group({"Description": "order"}, groups, reverse_if=reverse_if))
        return nodes + self._sequence(after)[0]

    def _known_as(self, part: Json) -> list[str]:
        """What a download's display order calls a part of a randomiser."""
        block = part if kind_of(part) == PART else self.scope.file.block_of(part)
        return [as_string(part.get("FlowID")), "".join(as_string(block.get("Description")).split())]

    def _shuffle(self, element: Json, parts: list[Json], count: int) -> list[Node]:
        scope, place, is_sample = self.scope, as_string(element.get("FlowID")), count < len(parts)
        settings = [list(settings_in([*flow_of(each), each] if kind_of(each) == "Group" else [each])) for each in parts]
        steps = [{name: step_of(name, value) for name, value in each} for each in settings]
        counters = {name: step for name, step in steps[0].items() if step and all(e.get(name) == step for e in steps)}
        try:
            starts = {name: self.data.so_far(name) for name in counters}
        except Unsupported:
            starts, counters = {}, {}
        fields, groups = dict(scope.fields), []
        set_by = Counter(name for each in parts for name in dict(settings_in(list(all_of_flow([each])))))
        for part in parts:
            name = scope.node_names.new(label_of(scope.file, part))
            for field, step in counters.items():
                self.data.counted[field] = _counted(starts[field], step, f"{name}.position")
                scope.fields[field] = [(True, Term(_counted(starts[field], step, f"({name}.position - 1)")))]
            with scope.under(Test(f"{name}.position >= 1") if is_sample else True):
                group = self._group(part, self._sequence([part])[0], name, qid=" ".join(self._known_as(part)).strip())
            groups.append(group)
            if count > 1:
                # What another part sets may come before this one or after it.
                scope.fields |= {f: [(True, Term()), *fields.get(f, [])] for f in scope.fields if set_by[f] > 1}
        for field, step in counters.items():
            scope.fields[field] = [(True, Term(_counted(starts[field], step, str(count))))]
            self.data.counted.pop(field, None)
            self.data.stored.add(field)
        if is_sample and (count == 1 or element.get("EvenPresentation")):
            happened = "A randomiser's parts are drawn at random for each person, without keeping their numbers even."
            scope.items.add(place, "uneven", happened, "Use a factor if the numbers must be even.")
        if not all(each.flow for each in groups) and (is_sample or counters):
            for group in (each for each in groups if not each.flow):
                keys: Json = {"screen": scope.node_names.new("nothing"), "title": "Nothing is shown here"}
                group.flow.append(Node(keys, place, when=False))
        groups = [each for each in groups if each.flow]
        keys = {"shuffle": True, "sample": count if is_sample else None, "qid": place}
        return [self._group(element | {"Description": "random order"}, groups, **keys)] if groups else []


def _counted(start: str, step: float, times: str) -> str:
    added = times if step == 1 else f"{step} * {times}"
    return added if start == "0" and step == 1 else f"({start} + {added})"
