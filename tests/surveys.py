"""A small study with every kind of question, and people who keep their own record of what they send."""

import csv
import io
from random import Random

from experiments.exports.downloads import export
from experiments.exports.selection import Selection
from experiments.exports.tables import build_table
from experiments.exports.text_files import records
from experiments.participation import enrolment, turns
from experiments.protocol.loader import parse_protocol
from experiments.protocol.respondents import Respondent
from experiments.recruiting import Arrival

SOURCE = """
format: 1
title: Fruit
minutes: 3
factors: {frame: [gain, loss]}
materials:
  fruits: [{fruit: apple, price: 3}, {fruit: pear, price: 4.5}]
consent: {text: Please take part.}
flow:
  - {screen: welcome, title: Welcome}
  - screen: quiz
    check: {kind: comprehension, tries: 2}
    questions: [{name: sum, type: number, label: "Two and two?", correct: 4}]
  - loop: fruit
    over: fruits
    shuffle: true
    flow:
      - screen: rate
        questions: [{name: liking, type: number, label: "How much?", min: -5, max: 5, optional: true}]
  - screen: about
    title: About you
    questions:
      - {name: colours, type: multiple_choice, label: Colours, options: [red, green, blue], shuffle: true}
      - {name: mood, type: scale, label: Mood, labels: {1: Low, 5: High}}
      - {name: comment, type: text, label: Anything else, optional: true}
  - screen: why
    when: mood == 1
    questions: [{name: reason, type: text, label: Why, optional: true}]
debrief: {text: Thanks.}
scores:
  gloom: {items: [mood], reverse: [mood]}
exclusions: [{rule: failed_quiz, when: failed.quiz > 0}]
"""
AWKWARD = [
    *("Grüße", "שלום", "🙂", "one\ntwo", 'a, "b"', "=1+1", "3-4", "123456789012345678901234"),
    *("@SUM(A1)", "-2+3", "a;=1+1", "'quoted"),
]


def protocol(*changes):
    source = SOURCE
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    return parse_protocol(source)


def take_part(study, number, *, screens=1000, **answers):
    """Gives the participant and what they sent, as (question, item, attempt, text, rt_ms). A list is one per try."""
    arrival = Arrival(f"{number:024x}", f"{number + 10**6:024x}", "f" * 24)
    person = enrolment.enrol(study, arrival, "visit", {"consent": ["yes"]}, 900)
    sent, bot = [("consent", "", 1, "yes", 900)], Respondent(Random(number))
    while not person.ending and person.step < screens:
        form, rt_ms = dict(bot.fill_in(person.run)), bot.rng.randrange(200, 9000)
        for name in form.keys() & answers.keys():
            form[name] = [answers[name][person.attempt - 1] if isinstance(answers[name], list) else answers[name]]
        turns.submit(person.token, person.step, person.attempt, form, rt_ms)
        sent += [(name, person.run.current.item, person.attempt, "|".join(text), rt_ms) for name, text in form.items()]
        person.refresh_from_db()
    return person, sent


def rows(study, table, **choices):
    return list(records(build_table(table, Selection(study, **choices))))


def file(study, table, format="csv", **choices):
    return b"".join(export(Selection(study, **choices), table, format, by=None))


def read_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
