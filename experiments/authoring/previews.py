"""One page of a protocol as a participant would see it. Nothing is stored."""

from random import Random

from experiments.participation.pages import ending_page, screen_page
from experiments.protocol.run import Run, Step
from experiments.protocol.schema import Factors, Protocol

MAX_CELLS_TRIED = 24


def screen_preview(protocol: Protocol, name: str, cell: str = "", item: str = "") -> tuple[str, bool]:
    """The page, and whether this person would meet it. With no cell given, the first that shows it is used."""
    cells = [protocol.cells[cell]] if cell in protocol.cells else list(protocol.cells.values())[:MAX_CELLS_TRIED]
    for factors in cells:
        run = _run_up_to(protocol, factors, name, item)
        if shown := run.shows(run.current):
            break
    return screen_page(run, {}, every_question=True), shown


def ending_preview(protocol: Protocol, name: str, cell: str = "") -> str:
    run = Run.start(protocol, protocol.cells.get(cell) or next(iter(protocol.cells.values())), rng := Random(0))
    _answer(run, run.route, rng)
    run.ending = name
    return ending_page(run, preview=True, recruiter="the recruiter")


def _run_up_to(protocol: Protocol, factors: Factors, name: str, item: str) -> Run:
    run = Run.start(protocol, factors, rng := Random(0))
    run.include(name)
    if loop := protocol.placed[name].in_pass:
        rows, drawn = protocol.items[loop.same_items_as or loop.name], run.items(loop.name)
        item = item if item in rows else next((each for each in rows if each in drawn), next(iter(rows)))
        run.orders = run.orders_with(item, loop)
    run.step = next(index for index, step in enumerate(run.route) if step.screen.name == name)
    _answer(run, run.route[: run.step], rng)
    run.draw_before(run.current)
    return run


def _answer(run: Run, steps: list[Step], rng: Random) -> None:
    """Made-up answers and draws, for later texts to pipe."""
    run.rng = rng
    for step in steps:
        run.draw_before(step)
        for part in step.screen.parts:
            correct = run.correct_answer(part, step)
            run.set(part.name, step.item, part.simulate(rng) if correct is None else correct)
        run.draw_after(step)
