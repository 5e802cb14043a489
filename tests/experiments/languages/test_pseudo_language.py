"""The study is written in Cyrillic, and so is a catalogue made from the template. A Latin letter was left unmarked."""

import re
from datetime import timedelta
from gettext import NullTranslations
from html import unescape

import pytest
from django.db import OperationalError, connection
from django.test import Client

from experiments.languages import Language, catalogue
from experiments.models import Participant, Study
from experiments.participation import enrolment, pages, rate_limit, turns
from experiments.participation.middleware import FAILURES
from experiments.participation.views import notice
from experiments.protocol.questions import DECLINED, TYPES
from experiments.protocol.run import Run
from experiments.recruiting import debriefs
from experiments.studies import lifecycle
from tests.languages import with_parts
from tests.taking_part import Person, consenting, link, open_study
from tests.waves import next_wave

CYRILLIC = str.maketrans(
    {letter: chr(0x430 + at % 26) for at, letter in enumerate(map(chr, range(65, 123))) if letter.isalpha()}
)
WORDS = "Слова"
ROWS = [{"label": "Раз"}, {"label": "Два"}]
OPTIONS = ["а", "б", "в", {"value": "г", "label": "г", "other": True}]


class Pseudo(NullTranslations):
    def __init__(self):
        super().__init__()
        self.used = set()

    def pgettext(self, context, english):
        if english not in catalogue.english(context):
            return english
        self.used.add(english)
        pieces = re.split(r"(\{\{.*?\}\}|\{\w+\})", english)
        return "".join(each if at % 2 else each.translate(CYRILLIC) for at, each in enumerate(pieces))

    def gettext(self, english):
        return self.pgettext(None, english)

    def ngettext(self, singular, plural, count):
        self.used |= {singular, plural}
        return self.gettext(singular if count == 1 else plural)


def question(name, kind, **more):
    if "rows" in more:
        more["rows"] = [row | {"name": f"{name}_{at}"} for at, row in enumerate(ROWS)]
    return {"name": name, "type": kind, "label": WORDS} | more


QUESTIONS = [
    question("count", "number", whole=True, max=5000, prefer_not_to_say=True),
    question("slide", "slider", optional=True),
    question("point", "scale"),
    question("grid", "matrix", rows=True),
    question("one", "choice", options=OPTIONS),
    question("listed", "dropdown", options=OPTIONS, other_optional=True),
    question("any", "multiple_choice", options=[*OPTIONS, {"value": "д", "label": "д", "exclusive": True}]),
    question("two", "multiple_choice", options=OPTIONS, min_ticks=2, max_ticks=2),
    question("few", "multiple_choice", options=OPTIONS, max_ticks=2),
    question("some", "multiple_choice", options=OPTIONS, min_ticks=2, max_ticks=3),
    question("many", "multiple_choice", options=OPTIONS, min_ticks=2),
    question("table", "choice_grid", options=OPTIONS[:2], rows=True),
    question("words", "text", min_length=2, max_length=3),
    question("boxes", "text_grid", rows=True),
    question("ranks", "ranking", rows=True, optional=True),
    question("needed", "ranking", rows=True),
    question("shares", "amounts", rows=True),
    question("aside", "passage"),
    question("later", "text", when='one == "б"'),
]
MISTAKES = [
    {},
    {"count": "ы", "words": "ы", "any": ["а", "д"], "two": "а", "ranks_0": "1", "one": "б"},
    {"count": "1.000", "words": "ыыыы", "ranks_0": "1", "ranks_1": "1", "one": "г", "point": "9"},
    {"count": "1,5"},
    {"count": "9000"},
    {"count": ["1", DECLINED]},
]


def russian(*flow, **more):
    return with_parts(*flow, **{"title": WORDS, "language": "ru", "consent": {"text": WORDS}} | more)


def screen(name, *questions, **more):
    return {"screen": name, "title": WORDS, "questions": list(questions)} | more


def every_question_and_error():
    assert {each["type"] for each in QUESTIONS} == set(TYPES)
    person = consenting(open_study(russian(screen("all", *QUESTIONS)), "questions"))
    for mistakes in MISTAKES:
        person.send({"_step": 1, "_attempt": 1, **mistakes})
    return person.pages


def checks_and_timed_screens():
    def check(name, tries, **more):
        ending = {} if more else {"ending": "out"}
        asked = question(f"{name}_answer", "number", correct="1")
        return screen(name, asked, check={"kind": "comprehension", "tries": tries, **ending}, **more)

    flow = [check("a", 3), check("b", 1)]
    flow += [
        check(name, n, end_if=[{"when": f"failed.{name} > 0", "ending": "out"}]) for name, n in (("c", 2), ("d", 1))
    ]
    flow.append(screen("timed", question("quick", "scale"), min_seconds=60, deadline_seconds=90))
    person = consenting(open_study(russian(*flow, endings={"out": {"title": WORDS}}), "checks"))
    for name, answers in (("a", "221"), ("b", "1"), ("c", "21"), ("d", "1")):
        for answer in answers:
            person.answer(**{f"{name}_answer": answer})
    return person.pages


def shared_parts_and_endings(monkeypatch):
    design = russian(
        {"use": "scoring.explanation"},
        screen("ask", {"use": "common.percent", "name": "belief", "label": WORDS}),
        {"use": "scoring.result"},
        {"use": "common.demographics"},
        consent={"text": WORDS, "recording": {"use": "common.recording"}},
        debrief={"text": WORDS},
        contact=WORDS,
        currency="EUR",
        draws={"lottery": {"use": "scoring.lottery"}},
        scores={"paid_belief": {"formula": "belief"}, "paid_truth": {"formula": "belief > 50"}},
        incentives={"accuracy": {"use": "scoring.bonus", "owed_after": "ask"}},
    )
    study = open_study(design, "shared")
    people = [consenting(study).go_on(**each) for each in ({"belief": "60"}, {"age": "12"}, {"keep_data": "no"})]
    for person in people[:2]:
        person.open(person.url + "&final").open(person.url.replace("final", "consented"))
        person.open(person.url + "&delete").send({})
    people += [Person(link(study)).answer(consent=each) for each in ("no", "")]
    people.append(Person(link(study)).answer(_version="0"))
    people.append(waiting := consenting(study))
    with monkeypatch.context() as patch:
        patch.setattr(connection, "close", lambda: None)
        patch.setattr(turns, "submit", failing(OperationalError()))
        patch.setattr(enrolment, "enrol", failing(rate_limit.TooManyStarts(90)))
        waiting.answer()
        people.append(Person(link(study) + "&lang=ru").answer())
    return [page for person in people for page in person.pages]


def failing(error):
    def fail(*arguments):
        raise error

    return fail


def ways_in(owner):
    design, seen = russian(screen("only")), []
    for recruiter, name in (("prolific", "typed_id"), ("connect", "typed_id"), ("link", "reference")):
        study = first = open_study(design, recruiter, by=owner, recruiter=recruiter)
        if recruiter == "link":
            person = Person(f"/s/{first.slug}/").go_on()
            study = next_wave(first, owner, design, delay=timedelta(days=3))
            seen += person.pages + Person(f"/s/{study.slug}/?reference={person.row.pseudonym}").pages
            seen += Person(f"/s/{study.slug}/?reference=p0").pages
        seen += Person(f"/s/{study.slug}/?{name}=!").pages
    lifecycle.move(study, "pause")
    seen += Person(f"/s/{study.slug}/").pages + Person("/p/0/?lang=ru").pages
    return seen + Person(link(open_study(russian(screen("only"), translations={"ru-KZ": {WORDS: WORDS}}), "two"))).pages


def every_notice(settings):
    """With and without a recruiter, since few can be reached in both ways."""
    study, ru, seen = Study.objects.get(slug="prolific"), Language("ru"), []
    person = Participant.objects.first()
    for path in (settings.ASSETS_DIR / "templates/participant/notices").glob("*.html"):
        for fields in ([], [("a", "b")]):
            details = {"hidden": {}, "minutes": 2, "wait": "", "due_at": person.started_at, "offered": []}
            seen.append(notice(path.stem, study, language=ru, fields=fields, waves=fields, **details).text)
    for url in ("", "/"):
        run = Run(study.protocol, ending="completed")
        seen.append(pages.ending_page(run, recruiter="Prolific", return_url=url, code="1"))
    seen.append(pages.screen_page(Run(study.protocol), {}, notice="consented"))
    declined = Run(study.protocol, ending="no_consent")
    seen += [pages.ending_page(declined, erased=True, recruiter=""), debriefs.opening_for(declined)]
    seen.append(pages.render("media.html", ru))
    return seen


def readable(html):
    labels = re.findall(r' (?:aria-label|alt|title|placeholder)="([^"]*)"', html)
    text = re.sub(r"<[^>]*>", " ", re.sub(r'<p class="code">.*?</p>', "", html))
    return re.sub(r"Prolific|(CloudResearch )?Connect|\bp[0-9a-f]{12}\b", "", unescape(" ".join([text, *labels])))


@pytest.fixture
def pseudo(monkeypatch):
    words = Pseudo()
    monkeypatch.setattr(catalogue, "compiled", lambda code: words if code == "ru" else NullTranslations())
    monkeypatch.setattr(catalogue, "shipped", lambda: ["ru"])
    return words


def test_no_page_or_error_has_an_untranslated_word(pseudo, owner, settings, monkeypatch):
    seen = every_question_and_error() + checks_and_timed_screens() + shared_parts_and_endings(monkeypatch)
    seen += ways_in(owner) + every_notice(settings)
    too_large = Client().post(f"/p/{'0' * 40}/?lang=ru", "a" * 1_000_001, "application/x-www-form-urlencoded")
    assert too_large.status_code in FAILURES
    assert {word for page in [*seen, too_large.text] for word in re.findall("[A-Za-z]+", readable(page))} == set()
    # Otherwise the walk has missed a page.
    assert {*catalogue.english(), *catalogue.english(catalogue.STOCK)} - pseudo.used == set()
