"""A record as a Run, so that checks, endings, scores and exclusions are the ones that live people get."""

from experiments.protocol.flow import Loop
from experiments.protocol.run import Run, ScreenAnswers, Step
from experiments.protocol.schema import WITHDRAWN, Protocol

from .records import Record
from .screen_answers import answers_on, is_answer


def replay(protocol: Protocol, record: Record) -> tuple[Run, list[ScreenAnswers]]:
    """Unlike `Run.submit`, it allows missing answers and keeps whatever was answered after an early ending."""
    run = Run(protocol, record.factors, record.orders, dict(record.earlier))
    if record.withdrew:
        run.ending = WITHDRAWN
        return run, []
    for (name, item), value in record.scores.items():
        run.set(name, item, value)
    answered_items = {item for (_, item), (value, _) in record.answers.items() if value is not None}
    submissions, ending, reached = [], "", 0
    for index, step in enumerate(run.route):
        run.step = index
        screen, item = step
        answers = answers_on(run, step, record.answers)
        values = {name: value for name, (value, _) in answers.items()}
        if not any(is_answer(part, values.get(part.name)) for part in screen.parts):
            in_file = bool(answers) or not screen.parts
            if ending or not (in_file and record.finished and _was_shown(run, step, item in answered_items)):
                continue
        for name, value in values.items():
            run.set(name, item, value)
        passed = run.passes(step, values) if screen.check else None
        ending, reached = ending or run.way_out(step, values, passed), run.step + 1
        if answers:
            submissions.append(ScreenAnswers(run.step, 1, screen.name, item, answers, passed))
    if ending:
        run.step, run.ending = reached, ending
    elif record.finished:
        run.step = len(run.route)
        run.skip_hidden()
    else:
        run.step = min(reached, len(run.route) - 1)
    del run.route  # A preview holds thousands of runs, and each can work its route out again.
    return run, submissions


def _was_shown(run: Run, step: Step, item_answered: bool) -> bool:
    """Whether a screen's blank cells mean that it was skipped, as opposed to never met."""
    loop: Loop | None = run.protocol.placed[step.screen.name].loop
    if loop and (loop.sample or loop.where) and loop.name not in run.orders and not item_answered:
        return False
    groups = (group for name, group in run.protocol.positioned.items() if step.screen.name in run.protocol.within[name])
    return run.shows(step) and not any(group.sample and group.name not in run.orders for group in groups)
