"""A small study in English and German."""

import json

from experiments.protocol.loader import parse_protocol
from tests.taking_part import protocol

PET = {"name": "pet", "type": "choice", "label": "Which pet?", "options": ["Cat", "Dog"]}
KILOS = {"name": "kilos", "type": "number", "label": "How heavy?", "unit": "kilos", "min": 0.5, "max": 50}
COLOUR = {"name": "colour", "type": "text", "label": "Type blue", "correct": "blue"}
REMINDER = "{{ pet | label }}, {{ kilos }}, {{ city.name | upper }}, {{ 'yes' if pet | label == 'Cat' else 'no' }}"
FLOW = [
    {"screen": "pets", "title": "Pets", "text": "You get {{ study.reward }}.", "questions": [PET, KILOS]},
    {
        "loop": "city",
        "over": "cities",
        "flow": [{"screen": "again", "title": "You said", "text": REMINDER, "when": 'pet | label == "Cat"'}],
    },
    {"screen": "attend", "questions": [COLOUR], "check": {"kind": "attention"}},
]
GERMAN = {
    **{"A study": "Eine Studie", "Hello.": "Hallo.", "Pets": "Haustiere", "Which pet?": "Welches Tier?"},
    **{"You get {{ study.reward }}.": "Sie erhalten {{study.reward}}.", "Cat": "Katze", "Dog": "Hund"},
    **{"How heavy?": "Wie schwer?", "kilos": "Kilo", "You said": "Sie sagten", "Type blue": "Tippen Sie blau"},
    **{"blue": "blau", "Munich": "München", "yes": "ja", "no": "nein"},
}


def with_parts(*flow, **more):
    """A protocol that may `use` shared parts."""
    usual = {"format": 1, "title": "A study", "minutes": 5, "consent": {"text": "Hello."}, "flow": flow}
    return parse_protocol(json.dumps(usual | more, ensure_ascii=False))


def pets(**more):
    usual = {"materials": {"cities": [{"city": "muc", "name": "Munich"}]}, "reward": "2.40", "currency": "EUR"}
    exclusions = [{"rule": "inattentive", "when": "failed.attend > 0"}]
    return protocol(*FLOW, exclusions=exclusions, **usual | more)


def bilingual(**more):
    return pets(**{"translations": {"de": GERMAN}} | more)
