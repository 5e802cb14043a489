"""Progress for commands that do a job's work themselves."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management.base import OutputWrapper
from tqdm import tqdm

from .queues import Progress


@contextmanager
def terminal_progress(stream: OutputWrapper) -> Iterator[Progress]:
    """A bar on a terminal. In a log or a pipe, at most one line for each tenth of the work."""
    if not stream.isatty():
        tenths: set[int] = set()

        def log(share: float, doing: str) -> None:
            if int(share * 10) not in tenths:
                tenths.add(int(share * 10))
                stream.write(f"{share:4.0%} {doing}", style_func=str)

        yield log
        return

    layout = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}"
    with tqdm(total=1, file=stream._out, bar_format=layout, leave=False, miniters=0) as bar:

        def draw(share: float, doing: str) -> None:
            is_new = doing != bar.desc
            bar.update(min(share, 1) - bar.n)
            bar.set_description_str(doing, refresh=is_new)

        yield draw
