import re

import pytest

from experiments.languages import Language, catalogue, ngettext, speaking
from experiments.languages.phrases import PLACEHOLDER
from experiments.protocol import extraction
from experiments.protocol.translations import fault_in_phrase, fault_in_text

CODES = ["ar", "de", "es", "fr", "he", "it", "ja", "nl", "pl", "pt", "zh"]
REMEDY = "Run `python -m experiments.protocol.extraction`, and translate what it adds."


def keys(messages):
    return {(each.context, each.id) for each in messages if each.id}


def test_the_template_holds_what_the_source_says_now():
    assert keys(catalogue.read(catalogue.TEMPLATE)) == keys(extraction.template()), REMEDY
    assert catalogue.shipped() == CODES


@pytest.mark.parametrize("code", CODES)
def test_a_catalogue_is_complete_and_keeps_placeholders_pipes_emphasis_and_numbers(code):
    messages = catalogue.read(catalogue.FOLDER / f"{code}.po")
    assert keys(messages) == keys(catalogue.read(catalogue.TEMPLATE)), REMEDY
    for each in filter(lambda each: each.id, messages):
        assert not each.fuzzy and each.string, each.id
        if each.pluralizable:
            # A form for one or two may say so in a word.
            assert len(each.string) == messages.num_plurals and "{count}" in each.string[-1]
            assert all(form and set(PLACEHOLDER.findall(form)) <= {"count"} for form in each.string)
            continue
        assert (fault_in_text if each.context else fault_in_phrase)(each.id, each.string) == "", each.id
        assert all(each.id.count(mark) == each.string.count(mark) for mark in ("**", "##", "|")), each.id
        assert set(re.findall(r"\b(?:18|24)\b|\d+%", each.id)) <= set(re.findall(r"\d+%?", each.string)), each.id


@pytest.mark.parametrize(
    ("code", "count", "expected"),
    [("pl", 2, "2 próby"), ("pl", 5, "5 prób."), ("ar", 2, "محاولتان"), ("de-AT", 1, "einen"), ("sv", 3, "3 more")],
)
def test_plurals_follow_the_language(code, count, expected):
    with speaking(Language(code)):
        assert expected in ngettext("You have one more try.", "You have {count} more tries.", count)
