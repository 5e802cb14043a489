"""The JSON Schema of protocol files, and the reference page that is made from it.

`python -m experiments.protocol.reference docs` writes both.
"""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from .base import NAME
from .schema import Protocol

Schema = dict[str, Any]

SCALARS = ["string", "number", "boolean"]
PART = {
    "title": "Library part",
    "description": "Stands for a part of the library. Keys beside `use` override the part's own.",
    "type": "object",
    "properties": {"use": {"type": "string", "description": "The part's name, such as `common.demographics`."}},
    "required": ["use"],
}
INTRODUCTION = """\
# Protocol reference

Every key of a protocol file; [Protocols](protocols.md) shows how they fit together. A *name* starts with a letter and
has at most 40 of `a-z`, `0-9` and `_`.

This page is generated from [protocol.schema.json](protocol.schema.json) by
`python -m experiments.protocol.reference docs`. A server offers that schema at `/protocol.schema.json`. Editors with
YAML support complete and check keys if a file starts with
`# yaml-language-server: $schema=https://YOUR-SERVER/protocol.schema.json`.
"""


class FileSchema(GenerateJsonSchema):
    """What a file may say, which is more than the models hold once it is read."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value

    def function_after_schema(self, schema: Any) -> Schema:
        result = super().function_after_schema(schema)
        if schema["function"]["function"].__name__ == "_name":
            return {"type": "string", "pattern": f"^{NAME.pattern}$"}
        return result

    def str_schema(self, schema: Any) -> Schema:
        # A bare 77, 2.50 or true is read as text where text is wanted.
        return super().str_schema(schema) | ({} if "pattern" in schema else {"type": SCALARS})

    def decimal_schema(self, schema: Any) -> Schema:
        return {"type": ["number", "string"], "minimum": 0, "pattern": r"^\d+(\.\d+)?$"}

    def tagged_union_schema(self, schema: Any) -> Schema:
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}


def json_schema() -> Schema:
    schema = Protocol.model_json_schema(schema_generator=FileSchema)
    definitions = schema.pop("$defs")
    tables = schema["properties"]["materials"]
    for key, rows in (by_name := tables["patternProperties"]).items():
        by_name[key] = {"anyOf": [rows, {"type": "string", "title": "file name"}]}
    for question in ("Choice", "MultipleChoice", "Dropdown", "ChoiceGrid"):
        options = definitions[question]["properties"]["options"]
        options["items"] = {"anyOf": [{"type": SCALARS}, options["items"]]}
    definitions["MultipleChoice"]["properties"]["correct"]["anyOf"].insert(
        1, {"type": "array", "items": {"type": SCALARS}}
    )
    for model in (schema, *definitions.values()):
        model["properties"] = {key: _or_part(field) for key, field in model["properties"].items()}
    schema["properties"]["use"] = {"type": "string", "description": "A [part](#part) that supplies keys left out here."}
    schema["anyOf"] = [{"required": schema["required"]}, {"required": ["use"]}]
    del schema["required"]
    return {"$schema": FileSchema.schema_dialect, **schema, "$defs": definitions | {"Part": PART}}


def _or_part(field: Schema) -> Schema:
    """A part may stand for any value, and for any entry of a list or table."""
    if "const" in field:
        return field
    notes: Schema = {key: field.pop(key) for key in ("description", "default") if key in field}
    if "items" in field:
        field["items"] = _or_part(field["items"])
    if entries := field.get("patternProperties"):
        field |= {"patternProperties": {k: _or_part(v) for k, v in entries.items()}, "additionalProperties": False}
    return {**notes, "anyOf": [*field.get("anyOf", [field]), {"$ref": "#/$defs/Part"}]}


@cache
def schema_text() -> str:
    return json.dumps(json_schema(), indent=2, ensure_ascii=False) + "\n"


def reference_text() -> str:
    schema = json_schema()
    definitions = schema["$defs"]
    names = list(dict.fromkeys(_mentioned(schema["properties"], definitions, set())))
    sections = [("Protocol", schema), *((name, definitions[name]) for name in names), ("Part", PART)]
    return "\n".join([INTRODUCTION, *(_section(name, each) for name, each in sections)])


def _mentioned(value: Any, definitions: Schema, seen: set[str]) -> Iterator[str]:
    """The definitions in the order in which a reader comes to them."""
    if isinstance(value, dict) and (name := value.get("$ref", "").rpartition("/")[2]) not in ("", "Part", *seen):
        seen.add(name)
        yield name
        yield from _mentioned(definitions[name], definitions, seen)
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _mentioned(each, definitions, seen)


def _section(name: str, schema: Schema) -> str:
    lines = [f"## {name}", "", *([" ".join(schema["description"].split()), ""] if "description" in schema else [])]
    lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    required = schema.get("anyOf", [schema])[0].get("required", ())
    for key, field in schema["properties"].items():
        default = "required" if key in required else _default(field.get("default"))
        lines.append(f"| `{key}` | {_kind(field)} | {default} | {' '.join(field.get('description', '').split())} |")
    return "\n".join(lines) + "\n"


def _default(value: Any) -> str:
    return "" if value in (None, "", [], {}) else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _kind(field: Schema) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return "" if name == "Part" else f"[{name}](#{name.lower()})"
    if "anyOf" in field:
        return " or ".join(dict.fromkeys(filter(None, map(_kind, field["anyOf"]))))
    if "const" in field or "enum" in field:
        return " or ".join(f"`{each}`" for each in field.get("enum", [field.get("const")]))
    match field.get("type"):
        case "array":
            entries = "rows" if (kind := _kind(field["items"])).startswith("for each") else kind
            return f"list of {entries}" + (f" (up to {field['maxItems']})" if "maxItems" in field else "")
        case "object" if "patternProperties" in field:
            return f"for each name: {_kind(*field['patternProperties'].values())}"
        case "object" if "maxProperties" in field:
            return f"for each text: {_kind(field['additionalProperties'])}"
        case "object":
            return f"for each point: {_kind(field['additionalProperties'])}"
        case "integer" if {"minimum", "maximum"} <= field.keys():
            return f"{field['minimum']} to {field['maximum']}"
        case "string" if field.get("pattern") == f"^{NAME.pattern}$":
            return "name"
        case ["number", "string"]:
            return "amount"
    words = {"integer": "whole number", "number": "number", "boolean": "`true` or `false`", "null": ""}
    return words.get(str(field.get("type")), str(field.get("title", "text")))


if __name__ == "__main__":
    Path(sys.argv[1], "protocol.schema.json").write_text(schema_text(), encoding="utf-8")
    Path(sys.argv[1], "protocol-reference.md").write_text(reference_text(), encoding="utf-8")
