"""Small studies of common designs, and people who answer them by a rule."""

from random import Random

import pandas as pd

from analysis.core.dataset import Dataset
from analysis.core.pipeline import analyze
from analysis.core.results import Finding
from experiments.protocol.loader import validate
from experiments.protocol.run import Run

RATING = {"name": "rating", "type": "number", "min": -100, "max": 100, "label": "How much?"}
VOTE = {"name": "vote", "type": "choice", "options": ["no", "yes"], "label": "Agree?"}
FRAMES = ["gain", "loss"]


def screen(*questions, name="ask", **more):
    return {"screen": name, "title": "Questions", "questions": list(questions), **more}


def protocol(*flow, **more):
    opening = {"format": 1, "title": "Framing", "minutes": 5, "reward": 1, "contact": "lab@example.org"}
    return validate({**opening, "consent": {"text": "Write to {{ study.contact }}."}, "flow": list(flow), **more})


def looped(rows, *questions, loop=None, before=(), **more):
    stories = [{"story": f"s{number}", **row} for number, row in enumerate(rows)]
    flow = {"loop": "story", "over": "stories", "flow": [screen(*(questions or [RATING]))], **(loop or {})}
    return protocol(*before, flow, materials={"stories": stories}, **more)


def framed(count):
    return [
        {"frame": FRAMES[number % 2], "text": f"The story that has the number {number}."} for number in range(count)
    ]


def dataset(study, people, answer, seed=1):
    """`answer(run, item, rng)` gives a value for each question, or for those that it leaves to chance, none."""
    rng, cells, runs, rows = Random(seed), list(study.cells.items()), {}, []
    for person in range(people):
        cell, factors = cells[person % len(cells)]
        runs[f"p{person}"] = run = Run.start(study, factors, rng)
        for step in filter(run.shows, run.route[1:]):
            given = answer(run, step.item, rng)
            for part in step.screen.parts:
                value = given[part.name] if part.name in given else part.simulate(rng)
                run.values[part.name] = run.values.get(part.name, {}) | {step.item: value} if step.item else value
        rows.append({"participant": f"p{person}", "cell": cell, "status": "finished", "included": True, **factors})
    people = pd.DataFrame(rows).assign(exclusion_reason="")
    return Dataset(study, people, people[["participant"]], runs, name="Framing")


def analysed(*arguments, **options):
    """The estimates by term, the findings as text, and the whole results."""
    results = analyze(dataset(*arguments), **options).results
    text = "\n".join(f"{each.text} {each.statistic}" for each in results.blocks(Finding))
    return {each.term: each for each in results.estimates}, text, results
