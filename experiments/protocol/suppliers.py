"""Questions and scores that supply the same measure. Each person should meet only one of them."""

from collections.abc import Iterator

from .run import Run


def supplied_twice(run: Run) -> Iterator[tuple[str, str, str]]:
    """Each measure that this person gave twice, with the name whose value is used and one whose value is dropped."""
    protocol = run.protocol
    for measure, names in protocol.measures.items():
        if len(names) > 1:
            items = {item for name in names if (loop := protocol.loop_of(name)) for item in run.items(loop.name)}
            for item in sorted(items) or [""]:
                given = [name for name in names if run.value(name, item) is not None]
                yield from ((measure, given[0], dropped) for dropped in given[1:])
