import hashlib
import json

from pydantic import BaseModel

from experiments.protocol.base import Part
from experiments.protocol.frozen import ALWAYS_WRITTEN, freeze
from experiments.protocol.loader import built_in
from experiments.protocol.schema import Protocol


def parts(base=Part):
    return {each.__name__: each for sub in base.__subclasses__() for each in (sub, *parts(sub).values())}


def test_every_released_key_is_still_in_the_schema_under_its_name():
    assert all(keys <= set(parts()[part].model_fields) for part, keys in ALWAYS_WRITTEN.items())


def test_a_key_added_later_is_written_only_where_it_is_used():
    class Option(BaseModel):
        value: str
        label: str = ""
        exclusive: bool = False

    class Choice(BaseModel):
        options: list[Option]
        shuffle: bool = False
        columns: list[int] = []

    question = Choice(options=[Option(value="a"), Option(value="b", exclusive=True)])
    assert json.loads(freeze(question)) == {
        "options": [{"value": "a", "label": ""}, {"value": "b", "label": "", "exclusive": True}],
        "shuffle": False,
    }


def test_a_stored_protocol_keeps_the_hash_of_its_stored_text():
    stored = json.loads(built_in("life-events").frozen)
    del stored["progress"]  # As if written before that key existed.
    content = json.dumps(stored)
    assert Protocol.from_frozen(content).hash == hashlib.sha256(content.encode()).hexdigest()


def test_a_stored_protocol_equals_the_one_that_was_stored_once_both_have_been_used():
    original = built_in("life-events")
    stored = Protocol.from_frozen(original.frozen)
    assert original.asked and stored.asked and stored == original != built_in("mock-trial-1")
