"""Columns whose labels differ between versions. A file can give a column only one set of labels."""

from collections.abc import Iterator
from dataclasses import replace

from experiments.models import Version
from experiments.spreadsheets.columns import Column

from .variables import Layout, Person, Row


def with_own_labels(layouts: dict[Version, Layout]) -> dict[Version, Layout]:
    """Where versions disagree on what a value means, repeats each one's answers in a column with its own labels."""
    forms: dict[str, dict[Version, Column]] = {}
    for version in sorted(layouts, key=lambda each: (each.number, each.pk)):
        for column in layouts[version].columns:
            forms.setdefault(column.name, {})[version] = column
    copies: dict[Version, dict[str, Column]] = {version: {} for version in layouts}
    taken = set(forms)
    for name, by_version in forms.items():
        if not _disagree(list(by_version.values())):
            continue
        names: dict[str, str] = {}
        for version, column in by_version.items():
            if (labels := repr(sorted(column.value_labels.items()))) not in names:
                names[labels] = f"{name}.v{version.number}"
                while names[labels] in taken:
                    names[labels] += "_"
                taken.add(names[labels])
            copies[version][name] = replace(column, name=names[labels])
    return {version: _with_copies(layout, copies[version]) for version, layout in layouts.items()}


def shared_labels(forms: list[Column]) -> dict[object, str]:
    """Those that are true of every version's answers. A point of a scale can be chosen although it has no label."""
    labels = {value: label for column in forms for value, label in column.value_labels.items()}
    return {
        value: label
        for value, label in labels.items()
        if all(each.value_labels.get(value, label if each.kind == "text" else None) == label for each in forms)
    }


def _disagree(forms: list[Column]) -> bool:
    shared = shared_labels(forms)
    return any(value not in shared for column in forms for value in column.value_labels)


def _with_copies(layout: Layout, copies: dict[str, Column]) -> Layout:
    """Each copy stands after its original."""
    if not copies:
        return layout
    placed = [
        (index, each)
        for index, column in enumerate(layout.columns)
        for each in (column, copies.get(column.name))
        if each is not None
    ]

    def rows(batch: list[Person]) -> Iterator[tuple[Person, Row]]:
        return ((person, [row[index] for index, _ in placed]) for person, row in layout.rows(batch))

    return Layout([column for _, column in placed], rows)
