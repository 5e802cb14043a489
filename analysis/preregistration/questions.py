"""AsPredicted's eight questions, in our words, answered from the protocol and then by the researcher."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from analysis.core.family import family_of
from experiments.models import Preregistration, Study
from experiments.privacy.blinding import is_blind
from experiments.protocol.columns import later_passes
from experiments.protocol.schema import Protocol
from experiments.protocol.wording import draw_in_words

from .settings import scope_in_words, scope_of

PIPED = re.compile(r"{{.*?}}")


@dataclass(frozen=True)
class Answer:
    question: str
    generated: list[str]
    added: str
    """The researcher's own words."""


def answers(prereg: Preregistration) -> list[Answer]:
    protocol = prereg.study.protocol
    outline = family_of(protocol).full_outline(protocol)
    return [
        Answer("Is there any data yet?", list(_existing_data(prereg)), prereg.existing_data),
        Answer("What do you predict?", outline.hypotheses, prereg.hypotheses),
        Answer("What is measured, and how?", [*outline.measures, *_measures(protocol)], prereg.measures),
        Answer("Which conditions are there?", [*_waves(prereg.study), *_conditions(protocol)], prereg.conditions),
        Answer("Which analyses will test the predictions?", [*outline.analyses, _settings(prereg)], prereg.analyses),
        Answer("Who will be left out?", list(_exclusions(protocol)), prereg.exclusions),
        Answer("How many people, and when will you stop?", list(_sample(prereg)), prereg.sample),
        Answer("What else should be on record?", list(_other(protocol)), prereg.other),
    ]


def _existing_data(prereg: Preregistration) -> Iterator[str]:
    people = prereg.study.participants.real()
    if not (total := people.count()):
        yield "No. This study held no real person's data when this was written."
    else:
        imported, included = people.filter(kind="imported").count(), people.included().count()
        yield (
            f"Yes. When this was written the study held real people's data: {total - imported:,} had begun it here, "
            f"and {imported:,} had been imported. Included among them: {included:,}. Their results could be seen."
        )
    for number, wave in enumerate(prereg.study.earlier_waves(), start=1):
        seen = "hidden, since it was blind" if is_blind(wave) else "open to the team"
        yield f"Wave {number} held {wave.participants.included().count():,} included people. Their answers were {seen}."
    other = "any other" if prereg.study.follows else "another"
    yield f"Credence knows nothing of data held elsewhere, or in {other} study."


def _waves(study: Study) -> Iterator[str]:
    if not (earlier := study.earlier_waves()):
        return
    yield (
        f"This is wave {len(earlier) + 1}. It admits only people who are included in the wave before, and anyone "
        f"excluded there later is excluded here too. The least delay between the two: {study.delay_in_words}."
    )
    if kept := [name for name in study.protocol.factors if any(name in wave.protocol.factors for wave in earlier)]:
        yield f"People keep their earlier level of {', '.join(kept)}, so only other factors are assigned as below."
    yield "The report counts attrition between the waves by cell, and tests whether it differs between cells."


def _measures(protocol: Protocol) -> Iterator[str]:
    names = {name: measure for measure, sources in protocol.measures.items() for name in sources}
    for name in [*protocol.asked, *protocol.scores] if family_of(protocol).reads_every_answer else names:
        title = name if names.get(name, name) == name else f"{names[name]}, from {name}"
        if score := protocol.scores.get(name):
            reversed_ = f", reversing {', '.join(score.reverse)}" if score.reverse else ""
            yield f"{title}: {score.formula or f'the {score.method} of ' + ', '.join(score.items) + reversed_}."
        elif (asked := protocol.asked.get(name)) and asked.screen.name not in ("consent", "debrief"):
            question = asked.question
            low, high = getattr(question, "min", None), getattr(question, "max", None)
            limits = f", {low:g} to {high:g}" if low is not None and high is not None else ""
            label = PIPED.sub("[…]", " ".join(question.label.replace("**", "").split()))
            yield f"{title} ({question.type.replace('_', ' ')}{limits}): “{label}”"


def _conditions(protocol: Protocol) -> Iterator[str]:
    if len(protocol.cells) > 1:
        yield (
            f"There are {len(protocol.cells):,} cells between people. After consent, each person is given the "
            "least-filled one, with ties broken at random."
        )
    else:
        yield "Nothing is varied between people."
    for name, levels in protocol.factors.items():
        yield f"Factor {name}: {', '.join(map(str, levels))}."
    for name, loop in protocol.loops.items():
        which = f"those of these for which {loop.where}" if loop.where else "these"
        yield f"Within each person, {name} is drawn from {which}: {', '.join(protocol.items[name])}."
    for name, first in later_passes(protocol).items():
        yield f"In a later pass, {name}, each person meets their items of {first} again."
    for name in protocol.draws:
        each = f"for each {home.name}" if (home := protocol.loop_of(name)) else "for each person"
        yield f"Drawn at random {each}, {name} is {draw_in_words(name, protocol)}."


def _settings(prereg: Preregistration) -> str:
    assert prereg.study.version is not None
    scope = scope_of(prereg, prereg.study.version.number)
    people, unlike = scope_in_words(scope), ""
    if not scope.pool:
        people = people.replace("live and imported people", "whichever of live or imported people the study holds")
        unlike = " If its people come to differ in source or version, any choice among them will be a deviation."
    table = " The sensitivity table is added." if prereg.sensitivity else ""
    return f"Analyses use {people}, with seed {prereg.seed}.{unlike}{table}"


def _exclusions(protocol: Protocol) -> Iterator[str]:
    yield "Anyone who doesn't finish, is screened out, withdraws, or whose submission is returned or rejected."
    for name, screen in protocol.screens.items():
        if (check := screen.check) and check.ending:
            tries = "one try" if check.tries == 1 else f"{check.tries} tries"
            yield f"Anyone who fails the {check.kind} check {name}, with {tries}. It ends the study for them."
    for rule in protocol.exclusions:
        yield f"By the rule {rule.rule}, anyone for whom {rule.when}{f' ({rule.reason})' if rule.reason else ''}."
    yield "Quality flags exclude nobody. Any exclusion or reversal by hand will be listed as a deviation."


def _sample(prereg: Preregistration) -> Iterator[str]:
    yield f"The target is {prereg.target:,} included people." if prereg.target else "The target is not set yet."
    yield (
        "Newcomers are admitted until the target is filled, and the places of people who are left out are offered "
        "again. Someone who finishes after their time-out is kept, so the sample may run slightly over."
    )


def _other(protocol: Protocol) -> Iterator[str]:
    yield "Answers and results stay hidden while the study collects. Any look before it closes is a deviation."
    if protocol.deception:
        yield "The study misleads participants, and debriefs them."
    if protocol.stand_ins:
        yield f"These screens have stand-in wording, not a published instrument's: {', '.join(protocol.stand_ins)}."
