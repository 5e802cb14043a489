import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from experiments.protocol import reference
from experiments.protocol.loader import LIBRARY, as_document, built_in, built_in_names

DOCS = Path(__file__).parents[3] / "docs"


def test_the_schema_and_reference_are_up_to_date():
    remedy = "run: python -m experiments.protocol.reference docs"
    is_current = (DOCS / "protocol.schema.json").read_text("utf-8") == reference.schema_text()
    assert is_current and (DOCS / "protocol-reference.md").read_text("utf-8") == reference.reference_text(), remedy


@pytest.mark.parametrize("name", built_in_names())
def test_the_schema_accepts_a_built_in_as_written_and_as_downloaded(name):
    validator = Draft202012Validator(reference.json_schema())
    validator.validate(json.loads(json.dumps(YAML(typ="safe").load((LIBRARY / f"{name}.yaml").read_bytes()))))
    validator.validate(as_document(built_in(name)))


@pytest.mark.parametrize("screen", [{"screen": "a", "titel": "A"}, {"screen": "Two words"}, {"title": "A"}])
def test_the_schema_refuses_a_misspelt_key_or_bad_name(screen):
    validator = Draft202012Validator(reference.json_schema())
    document = {"format": 1, "title": "A", "minutes": 5, "consent": {"text": "Hello"}}
    assert validator.is_valid(document | {"flow": [{"screen": "a", "title": "A"}]})
    assert not validator.is_valid(document | {"flow": [screen]})


def test_anyone_can_fetch_the_schema(client):
    schema = json.loads(client.get("/protocol.schema.json").content)
    Draft202012Validator.check_schema(schema)
    assert "flow" in schema["properties"]
