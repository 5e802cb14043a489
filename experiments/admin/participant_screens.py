"""What one person was shown, rebuilt from their version, their stored orders and their answers up to then."""

from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from typing import Any

from django.utils.html import strip_tags

from experiments.models import Participant, Response
from experiments.protocol.run import Run
from experiments.protocol.screen_forms import form_for
from experiments.protocol.text import parse_text
from experiments.templatetags.panel import words


def replay(person: Participant, responses: list[Response]) -> Iterator[tuple[Run, Response | None]]:
    """Each screen shown, then the one still unanswered, if any. The same Run moves on, so use it as it comes."""
    final = person.run
    protocol = final.protocol
    brought = {name: value for name, value in final.values.items() if name not in (*protocol.asked, *protocol.draws)}
    run = replace(final, values=brought, step=0, ending="")
    waiting = not (final.ending or person.erased or person.kind == Participant.Kind.IMPORTED)
    for response in [*responses, None] if waiting else responses:
        until = response or final
        for screen, item in run.route[run.step : until.step]:
            drawn = [*protocol.draws_before[screen.name], *protocol.draws_after(screen.name)]
            _copy(final, run, [*(part.name for part in screen.parts), *drawn], item)
        run.step, run.attempt = until.step, until.attempt
        _copy(final, run, protocol.draws_before[run.current.screen.name], run.current.item)
        yield run, response


def _copy(final: Run, run: Run, names: list[str], item: str) -> None:
    for name in names:
        if final.has(name, own := item if final.protocol.loop_of(name) else ""):
            run.set(name, own, final.value(name, own))


def summary(run: Run, response: Response | None, *, blind: bool = False) -> dict[str, Any]:
    """A row of the person's page. Any text may pipe an answer, so a blind row has none."""
    screen, scope = run.current.screen, run.scope_of(run.current)
    given, answers = response.answers if response else {}, []
    row = {"response": response, "title": words(screen.name), "seconds": response and _seconds(response)}
    if blind:
        # Reviewing a submission needs the answers to its checks.
        checked = [part.name for part in screen.parts if part.name in given and part.correct is not None]
        shown_names = checked if screen.check and screen.check.kind != "manipulation" else []
        answers = [{"name": name, "label": words(name), "shown": given[name][1]} for name in shown_names]
        return row | {"answers": answers}
    for part in (part for part in screen.parts if part.name in given and not part.is_derived):
        value, typed = given[part.name]
        shown = part.declining_words if part.declined and given.get(part.declined.name, [""])[0] == "yes" else ""
        if value is not None:
            shown = part.label_of(value)
            # Options' labels may be piped; what a participant wrote never is.
            shown = parse_text(shown).plain(scope) if part.describe().kind.startswith("categor") else shown
        label = parse_text(part.label).inline(scope)
        answers.append({"name": part.name, "label": label, "shown": shown, "typed": typed if typed != shown else ""})
    text = unescape(strip_tags(str(parse_text(screen.text).block(scope))))
    return row | {"title": parse_text(screen.title).inline(scope) or row["title"], "text": text, "answers": answers}


def _seconds(response: Response) -> float | None:
    if response.rt_ms is not None:
        return response.rt_ms / 1000
    if response.reached_at and response.submitted_at:
        return (response.submitted_at - response.reached_at).total_seconds()
    return None


def filled_in(run: Run, response: Response | None) -> dict[str, list[str]]:
    """The form as it was sent. An imported file's own spelling would select no option, so there values stand in."""
    answers = response.answers if response else {}
    form = form_for(run.current.screen.parts, {name: value for name, (value, _) in answers.items()})
    is_typed = {
        name for name, (value, _) in answers.items() if value is not None and run.protocol.asked[name].question.is_typed
    }
    return form | {name: [answers[name][1]] for name in is_typed}
