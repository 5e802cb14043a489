"""What an ethics board or the recruiter would object to."""

import re
from collections.abc import Iterator

from experiments.protocol.errors import Path
from experiments.protocol.flow import Check, Screen
from experiments.protocol.schema import NO_CONSENT, STANDARD_ENDINGS, Protocol
from experiments.protocol.text import described, parse_text

from .findings import Findings
from .leaks import shown_texts
from .rules import Rules

PLACEHOLDER = re.compile(
    r"\b(?:TODO|TBD|FIXME|X{3,9})\b|(?i:lorem ipsum|\bplaceholder\b|@example\.(?:com|org|edu)"
    r"|[\[<](?:insert|your|add|name|email|institution|university|researcher)\b[^\]>\n]{0,60}[\]>](?!\())"
)
HTML = re.compile(r"</?(?:a|b|br|div|em|font|h\d|i|img|li|p|span|strong|u|ul)(?:\s[^<>]{0,200})?/?>", re.IGNORECASE)
BARE_LINK = re.compile(r"\]\(\s*(?!<|#|\w+:)([^\s)]{1,200})\)")
EMAIL = re.compile(r"\w@[\w-]{1,63}\.\w")


def inspect(protocol: Protocol, rules: Rules, found: Findings) -> None:
    _deception(protocol, found)
    for name in protocol.stand_ins:
        remedy = "Put in the real wording and clear the screen's stand-in mark, or report that you used stand-ins."
        found.warning(name, f"The wording is a stand-in for published material. {remedy}")
    for place, text in _texts(protocol):
        if match := PLACEHOLDER.search(text):
            found.warning(place, f"“{match[0]}” looks like placeholder text. Replace it.", "placeholder")
        if match := HTML.search(text):
            remedy = "Write **bold**, *italic* and [a link](https://…) instead."
            found.warning(place, f"HTML such as “{match[0][:60]}” is shown just as you typed it. {remedy}", "html")
        if match := BARE_LINK.search(described(text)):
            found.warning(place, f"The link to {match[1]} leads nowhere. Start it with https:// or mailto:.", "link")
    if protocol.endings[NO_CONSENT].action == "review":
        fault = "People who decline to take part are told that they will be paid"
        found.warning(("endings", NO_CONSENT), f"{fault}. Set `action: request_return`.")
    _unshown_wording(protocol, found)
    _options(protocol, found)
    _contact(protocol, found)
    _pay(protocol, rules, found)
    _attention(protocol, rules, found)
    has_measured = False
    for screen in protocol.screens.values():
        if screen.check and screen.check.kind == "comprehension":
            for fault in _comprehension(protocol, screen, screen.check, rules, has_measured):
                found.warning(screen.name, fault)
        has_measured |= any(part.measure and part.measure not in ("age", "gender") for part in screen.parts)


def _deception(protocol: Protocol, found: Findings) -> None:
    if not protocol.deception:
        return
    if not (protocol.debrief and protocol.debrief.text.strip()):
        found.error(("deception",), "The study misleads people but has no debrief. Add a `debrief` that explains.")
        return
    for name, ending in protocol.endings.items():
        if name not in STANDARD_ENDINGS and not ending.when and not ending.debrief:
            found.warning(("endings", name), "People who leave here are never debriefed. Set `debrief: true`.")


def _texts(protocol: Protocol) -> Iterator[tuple[str | Path, str]]:
    yield from ((("title",), protocol.title), (("contact",), protocol.contact))
    yield from ((name, text) for name, screen in protocol.screens.items() for text in shown_texts(protocol, screen))
    yield from ((("endings", name), f"{each.title}\n{each.text}") for name, each in protocol.endings.items())
    yield from ((("variables", name), str(value)) for name, value in protocol.variables.items())
    for name, rows in protocol.materials.items():
        yield from ((("materials", name), cell) for row in rows for cell in row.values() if isinstance(cell, str))


def _unshown_wording(protocol: Protocol, found: Findings) -> None:
    """`default` lets a column be absent, and so hides that it came under another heading."""
    references = [
        reference
        for screen in protocol.screens.values()
        for text in shown_texts(protocol, screen)
        for reference in parse_text(text).references
    ]
    for name, loop in protocol.loops.items():
        rows = protocol.materials[loop.over]
        shown = {each.attribute or "" for each in references if each.name == name}
        absent = sorted(shown.difference(*rows))
        spare = [key for row in rows for key, cell in row.items() if key not in shown and " " in str(cell)]
        if absent and spare:
            fault = f"No screen shows the column `{spare[0]}`, and there is no column `{absent[0]}`"
            found.warning(("materials", loop.over), f"{fault}. If participants should read it, head it `{absent[0]}`.")


def _options(protocol: Protocol, found: Findings) -> None:
    for name, asked in protocol.asked.items():
        if len(asked.question.option_labels) == 1 and not asked.question.takes_several:
            remedy = "If you meant several, give each an entry of its own."
            found.warning(asked.screen.name, f"`{name}` has only one option, so there is nothing to choose. {remedy}")


def _contact(protocol: Protocol, found: Findings) -> None:
    text, contact = protocol.consent.text, protocol.contact.strip()
    if EMAIL.search(text) or (contact and ("study.contact" in text or contact in text)):
        return
    if contact:
        found.warning("consent", "Consent doesn't say whom to contact. Add `{{ study.contact }}` to its text.")
    else:
        found.warning(("contact",), "Participants aren't told whom to contact. Give a name and an email address.")


def _pay(protocol: Protocol, rules: Rules, found: Findings) -> None:
    least = {"GBP": rules.hourly_gbp, "USD": rules.hourly_usd}.get(protocol.currency)
    if protocol.reward is None:
        found.warning(("reward",), "No pay is set. Enter the pay (`reward`), or 0 if the study is unpaid.")
    elif least is None:
        found.warning(("currency",), f"Prolific pays in GBP or USD, not {protocol.currency}. Check the rate yourself.")
    elif (hourly := float(protocol.reward * 60 / protocol.minutes)) < least:
        enough = -(-least * protocol.minutes * 100 // 60) / 100
        found.warning(
            ("reward",),
            f"The pay is {hourly:.2f} {protocol.currency} an hour, below Prolific's minimum of {least:.2f}; "
            f"bonuses don't count. Pay at least {enough:.2f}, or shorten the study.",
        )


def _attention(protocol: Protocol, rules: Rules, found: Findings) -> None:
    screens = [screen for screen in protocol.screens.values() if screen.check and screen.check.kind == "attention"]
    is_long = protocol.minutes >= rules.short_study_minutes
    is_few = len(screens) < rules.attention_failures and not any(protocol.placed[each.name].loop for each in screens)
    rule = (
        f"In a study of {rules.short_study_minutes:g} minutes or more, Prolific allows rejection only after "
        f"{rules.attention_failures} failed attention checks"
    )
    for screen in screens:
        if is_long and screen.check and screen.check.ending and rules.attention_failures > 1:
            found.warning(screen.name, f"{rule}, but one failure here ends the study. Use `end_if` on their sum.")
        elif is_long and is_few:
            remedy = "Pay those who fail (you can still exclude them), or add a check."
            found.warning(screen.name, f"{rule}, and the study has {len(screens)}. {remedy}")
        shown = " ".join(shown_texts(protocol, screen)).casefold()
        for part in screen.parts:
            answer = part.correct or ""
            is_told = "{{" in answer + shown or re.search(rf"(?<!\d){re.escape(answer.casefold())}(?!\d)", shown)
            if part.is_typed and not is_told:
                found.warning(
                    screen.name,
                    f"Only the answer {answer} passes `{part.name}`, but the screen doesn't ask for it. Make the "
                    "wording and the correct answer agree: Prolific allows no check that needs memory or knowledge.",
                )


def _comprehension(protocol: Protocol, screen: Screen, check: Check, rules: Rules, is_late: bool) -> Iterator[str]:
    if check.tries < rules.comprehension_tries:
        yield f"Prolific asks for {rules.comprehension_tries} tries at a comprehension check. Raise `tries`."
    if any(part.is_free_text and part.correct for part in screen.parts):
        yield "Prolific allows no free-text answers in a comprehension check. Offer options instead."
    if not screen.text:
        yield "Prolific asks that the instructions can be read during a comprehension check. Repeat them in `text`."
    if check.ending and protocol.endings[check.ending].action != "request_return":
        yield f"Failing comprehension must lead to a return. Give the ending `{check.ending}` `action: request_return`."
    if check.ending and is_late:
        yield "Only a comprehension check at the start may end the study. Move it up, or exclude instead of ending."
