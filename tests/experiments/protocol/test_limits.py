import pytest

from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import parse_protocol

HEAD = "format: 1\ntitle: A study\nminutes: 5\nconsent: {text: Hello}\n"
SMALL = HEAD + "flow: [{screen: a, title: A}]\n"
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60))


def saying(text):
    return HEAD + f'flow: [{{screen: a, title: A, text: "{text}"}}]\n'


HOSTILE = {
    "merge keys": (MERGES, "expands to more than"),
    "attributes": (saying("{{ ''.__class__.__mro__ }}"), "only names, literals"),
    "a call": (saying("{{ open('x') }}"), "only names, literals"),
    "an include": (saying("{% include 'x' %}"), "isn't allowed"),
    "a tag": (SMALL + "description: !include other.yaml", "line 6: a tag"),
    "a power": (saying("{{ 9 ** 9 ** 9 }}"), "only names, literals"),
    "a long literal": (saying("{{ " + "9" * 400 + " | money }}"), "15 digits"),
    "a long number": (SMALL + "variables: {x: " + "9" * 5000 + "}", "line 6: a number"),
    "a large number": (SMALL + "variables: {x: " + "9" * 20 + "}", "line 6, variables.x: a number"),
    "old YAML": ("%YAML 1.1\n---\n" + SMALL, "remove the `%YAML` line"),
    "unknown YAML": ("%YAML 1.3\n---\n" + SMALL, "isn't valid"),
    "an escape": (saying(r"\UFFFFFFFF"), "isn't valid"),
    "a long key": (SMALL + "? " + "a" * 5000 + "\n: 1", "a key may have at most"),
    "a long part": (HEAD + "flow: [{use: " + "a" * 5000 + "}]", "there is no part"),
    "brackets": (saying("[" * 19_000), "too much Markdown"),
    "a reused link": (saying("[a]: /" + "x" * 9000 + r"\n\n" + "[a] " * 2000), "too much Markdown"),
    "a sparse table": (saying("|a" * 400 + r"\n" + "|-" * 400 + r"\nx" * 400), "too much Markdown"),
    "repeated pipes": (saying("{{ v }}" * 50) + f"variables: {{v: {'x' * 19_000}}}", "over 500,000 characters"),
    "a circular check": (
        HEAD + "flow: [{screen: a, check: {kind: attention}, "
        "questions: [{name: a, type: number, label: A, correct: '{{ failed.a }}'}]}]",
        "can't depend on `failed`",
    ),
    "a pasted space": (SMALL.replace("title: A study", "title:\xa0A study"), "no-break space"),
    "an empty value": (SMALL + "contact:", "contact: this key has no value"),
    "an unquoted pipe": (SMALL + "description: {{ study.title }}", "starts with {{ in quotes"),
}


@pytest.mark.parametrize(("source", "message"), HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_protocol_is_refused_in_few_words(source, message):
    with pytest.raises(ProtocolError) as refusal:
        parse_protocol(source)
    assert message in str(refusal.value) and len(str(refusal.value)) < 1000


def test_dates_and_codes_stay_as_typed():
    protocol = parse_protocol(SMALL + "variables: {day: 2024-01-05, item: 007, n: 70}")
    assert protocol.variables == {"day": "2024-01-05", "item": "007", "n": 70}
