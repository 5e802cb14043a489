"""From a row per trial, or per answer, to a row per person. Messages still name the file's own rows and columns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from experiments.errors import CredenceError
from experiments.privacy.import_keys import plain_id
from experiments.protocol.columns import position_column
from experiments.protocol.expressions import as_text
from experiments.protocol.questions import LIST_SEPARATOR
from experiments.protocol.schema import Protocol
from experiments.spreadsheets import CellErrors, Row, is_missing, listed, name_key, quoted, rows_named

from .column_map import ColumnMap, Long
from .column_matches import FACTS, answerable, has_placeholder
from .joined_rows import RowGroup, Widened, joined
from .records import NO
from .survey import Survey


def layout_of(table: Survey, protocol: Protocol, column_map: ColumnMap) -> Long:
    """The map's own, or else what the columns' names say."""

    def first(*names: str) -> str | None:
        return next((name for name in names if name not in protocol.asked and table.find(name) is not None), None)

    if column_map.long is not None:
        return column_map.long
    item = first(*protocol.loops, "item") if protocol.loops else None
    question, value = first("question", "variable"), first("value", "answer", "response")
    pair = {"question": question, "value": value} if question and value else {}
    return Long(item=item, position=item and first("position", "trial"), **pair)


def widen(table: Survey, protocol: Protocol, column_map: ColumnMap, layout: Long) -> tuple[Survey, ColumnMap]:
    """The table with a row per person, and the map that suits it."""
    table = by_question(table, layout, column_map)
    if not layout.item:
        return table, column_map
    table, notes = _without_left_out(table, column_map, layout.item)
    sources = _item_columns(table, protocol, column_map)
    columns = {name: column for name, column in column_map.columns.items() if name not in sources}
    wide = _ByItem(table, protocol, column_map, layout).widen(sources)
    columns |= {name: f"{name}.{{item}}" for name in sources}
    return replace(wide, notes=wide.notes + notes), column_map.model_copy(update={"columns": columns})


def _without_left_out(table: Survey, column_map: ColumnMap, item: str) -> tuple[Survey, list[str]]:
    labels, index = {label for loop in column_map.items for label in column_map.left_out(loop)}, table.index(item)
    kept = [row for row in table.rows if row.cells[index] not in labels]
    if not (count := len(table.rows) - len(kept)):
        return table, []
    return replace(table, rows=kept), [f"Rows left out, as the map says, for {listed(sorted(labels))}: {count:,}."]


def by_question(table: Survey, layout: Long, column_map: ColumnMap) -> Survey:
    """Gives each question a column, if the table has a row per answer."""
    if not (layout.question and layout.value):
        return table
    question, value, final = table.index(layout.question), table.index(layout.value), table.find("final")
    item = table.index(layout.item) if layout.item else None
    groups: dict[tuple[str, str], RowGroup] = defaultdict(RowGroup)
    copies, problems = [], []
    for person, row in _by_person(table, column_map):
        # Our own answers table also has screens that ask nothing, and earlier tries at a check.
        if is_missing(name := row.cells[question]) or (final is not None and row.cells[final].casefold() in NO):
            continue
        group = groups[person, "" if item is None else row.cells[item]]
        group.rows.append(row)
        if (earlier := group.cells.setdefault(name, (row, value))[0]) is row:
            continue
        if earlier.cells[value] == row.cells[value]:
            copies.append(f"{row.number} (of row {earlier.number})")
        else:
            problems.append(f"rows {earlier.number} and {row.number} give one person two answers to {quoted(name)}")
    if problems:
        raise CellErrors(table.filename, problems)
    names = dict.fromkeys(name for group in groups.values() for name in group.cells)
    return joined(table, list(groups.values()), list(names), {question, value}, _copies(copies))


def _by_person(table: Survey, column_map: ColumnMap) -> Iterable[tuple[str, Row]]:
    names = [column_map.id] if column_map.id else [*FACTS["id"], *FACTS["person"]]
    if not (name := next((name for name in names if table.find_fact(name) is not None), column_map.id)):
        raise CredenceError(f"{table.filename} needs a column that says whose each row is. Name it as the map's `id`.")
    index = found if (found := table.find_fact(name)) is not None else table.index(name)
    ids = {cell: "" if is_missing(cell) else plain_id(cell) for cell in set(table.cells(index))}
    if blank := [row.number for row in table.rows if not ids[row.cells[index]]]:
        raise CellErrors(table.filename, [f"{quoted(name)} is blank in {rows_named(blank)}, so they belong to nobody"])
    return ((ids[row.cells[index]], row) for row in table.rows)


def _item_columns(table: Survey, protocol: Protocol, column_map: ColumnMap) -> dict[str, int]:
    """For each answer that is given once per item, its column."""
    sources: dict[str, int] = {}
    for name in filter(protocol.loop_of, answerable(protocol)):
        if name not in column_map.columns:
            index = table.find(name)
            if index is not None and table.header[index] not in column_map.columns.values():
                sources[name] = index
        elif isinstance(column := column_map.columns[name], str) and column and not has_placeholder(column):
            if (index := table.index(column)) in sources.values():
                raise CredenceError(f"The map gives the column {quoted(column)} to both {name} and another question.")
            sources[name] = index
    return sources


class _ByItem:
    def __init__(self, table: Survey, protocol: Protocol, column_map: ColumnMap, layout: Long) -> None:
        self.table, self.protocol, self.map = table, protocol, column_map
        self.item = table.index(layout.item or "")
        self.position = table.index(layout.position) if layout.position else None
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.items = self._known_items()

    def _known_items(self) -> dict[str, dict[str, str]]:
        """For each label in the file, the item that it names in each loop."""
        labels: dict[str, dict[str, str]] = {label: {} for label in self.table.cells(self.item)}
        for loop, items in self.protocol.items.items():
            names = {item: item for item in items} | {alias: item for item, alias in self.map.aliases(loop).items()}
            loose = {name_key(plain_id(label)): item for label, item in names.items()}
            for label, found in labels.items():
                if item := names.get(label) or loose.get(name_key(plain_id(label))):
                    found[loop] = item
        known = listed(item for items in self.protocol.items.values() for item in items)
        unknown: dict[str, Row] = {}
        for row in self.table.rows:
            if not labels[label := row.cells[self.item]] and not is_missing(label):
                unknown.setdefault(label, row)
        if unknown:
            faults = [f"{self.table.place(row, self.item)}: {quoted(each)} is unknown" for each, row in unknown.items()]
            remedy = f"the protocol's items are {known}; pair any other name with one under the map's `items`"
            raise CellErrors(self.table.filename, [remedy, *faults])
        return labels

    def widen(self, sources: dict[str, int]) -> Widened:
        table, protocol = self.table, self.protocol
        loops = {name: loop.name for name in sources if (loop := protocol.loop_of(name))}
        aliases = {loop: self.map.aliases(loop) for loop in self.map.items}
        titles = {
            (name, item): f"{name}.{aliases.get(loop, {}).get(item, item)}"
            for name, loop in loops.items()
            for item in protocol.items[loop]
        }
        groups: dict[str, RowGroup] = defaultdict(RowGroup)
        trials: dict[str, dict[tuple[str, str], Row]] = defaultdict(dict)
        compared, copies = [*sources.values(), self.item if self.position is None else self.position], []
        for person, row in _by_person(table, self.map):
            group, items = groups[person], self.items[row.cells[self.item]]
            group.rows.append(row)
            earlier = next(iter([trials[person].setdefault(each, row) for each in items.items()]), row)
            if earlier is row:
                self._take(row, items, group, sources, loops, titles)
            elif all(earlier.cells[index].casefold() == row.cells[index].casefold() for index in compared):
                copies.append(f"{row.number} (of row {earlier.number})")
            else:
                self.problems.append(
                    f"rows {earlier.number} and {row.number} are the same person and "
                    f"{quoted(row.cells[self.item])}, with different answers. Delete one"
                )
        self._check_materials()
        orders = self._orders([trials[key] for key in groups])
        if self.problems:
            raise CellErrors(table.filename, self.problems)
        wide = joined(table, list(groups.values()), [*titles.values()], {*sources.values()}, _copies(copies))
        for row, *cells in zip(wide.rows, *orders.values(), strict=True):
            row.cells.extend(cells)
        blanks = [""] * len(orders)
        return replace(
            wide,
            header=[*wide.header, *orders],
            wording=wide.wording + blanks,
            import_ids=wide.import_ids + blanks,
            notes=wide.notes + self.notes,
        )

    def _take(
        self,
        row: Row,
        items: dict[str, str],
        group: RowGroup,
        sources: dict[str, int],
        loops: dict[str, str],
        titles: dict[tuple[str, str], str],
    ) -> None:
        for name, index in sources.items():
            if item := items.get(loops[name]):
                group.cells[titles[name, item]] = (row, index)
            elif not is_missing(row.cells[index]):
                self.problems.append(f"{self.table.place(row, index)}: the row doesn't say which {loops[name]} this is")

    def _orders(self, people: list[dict[tuple[str, str], Row]]) -> dict[str, list[str]]:
        """A column per pass, as the wide export has. The order of rows says nothing, since files get sorted."""
        orders: dict[str, list[str]] = {}
        for each in self.protocol.passes.values():
            column = self.table.find(position_column(each.name).name) if each.same_items_as else self.position
            if column is None or self.table.find(f"order.{each.name}") is not None:
                continue
            places = dict(zip((row.number for row in self.table.rows), self.table.numbers(column), strict=True))
            first, items = int(0 not in places.values()), self.protocol.items.get(each.name, {})
            cells, gaps = orders.setdefault(f"order.{each.name}", []), []
            for trials in people:
                rows = {item: row for (name, item), row in trials.items() if name == (each.same_items_as or each.name)}
                if each.same_items_as:  # It may have left some items out.
                    rows = {item: row for item, row in rows.items() if places[row.number] is not None}
                shown = {places[row.number]: item for item, row in rows.items()}
                numbers = [row.number for row in rows.values()]
                if (len(shown) < len(rows) or None in shown) and set(shown) != {None}:
                    fault = "lack a position" if None in shown else "have the same position"
                    self.problems.append(f"{rows_named(numbers)} are one person's, and some of them {fault}")
                if None in shown or not shown:
                    cells.append("")
                    continue
                empty = [place for place in range(first, first + len(items)) if place not in shown]
                if len(empty) == 1 == len(items) - len(rows):  # Otherwise a lone second trial would pass for a first.
                    shown[empty.pop()] = next(item for item in items if item not in rows)
                order = sorted(shown.items(), key=lambda each: each[0] or 0)
                if order[-1][0] != first + len(order) - 1:
                    gaps.append(numbers[0])
                cells.append(LIST_SEPARATOR.join(item for _, item in order))
            if gaps:
                self.notes.append(f"Positions have gaps, which are closed up, for the people in {rows_named(gaps)}.")
        return orders

    def _check_materials(self) -> None:
        """Analyses use the protocol's base rates and valences, so a file that had others would get wrong estimates."""
        for loop, items in self.protocol.items.items():
            for name in {name for row in items.values() for name in row} - {loop, *self.protocol.asked}:
                ours = {item: row.get(name) for item, row in items.items()}
                index = self.table.find(name)
                if index is None or any(" " in as_text(each) for each in ours.values()):  # Wording may differ.
                    continue
                numeric = not any(isinstance(each, str) for each in ours.values())
                theirs = self.table.numbers(index, below_1000=True, unit="%") if numeric else self.table.cells(index)
                seen = {(row.cells[self.item], each): row for row, each in zip(self.table.rows, theirs, strict=True)}
                for (label, value), row in seen.items():
                    item, text = self.items[label].get(loop), as_text(value)
                    if item and not is_missing(text) and text.casefold() != as_text(ours[item]).casefold():
                        is_proportion = numeric and as_text(round(100 * float(text), 9)) == as_text(ours[item])
                        self.problems.append(
                            f"{self.table.place(row, index)}: the protocol's {name} for {item} is {ours[item]}, not "
                            f"{quoted(row.cells[index])}{', which looks like a proportion' * is_proportion}. "
                            "Correct the file or the study's materials"
                        )


def _copies(rows: list[str]) -> list[str]:
    return [f"Skipped {len(rows):,}, copies of an earlier row: {rows_named(rows)}."] if rows else []
