"""The text in which a protocol is stored and hashed. Preregistrations cite the hash, so it must outlast the schema.

The keys below are always written, in the schema's order, so that their defaults can never shift. Any other key is
written only when it differs from its default, so adding a key changes no protocol that doesn't use it. In return,
such a key's default must keep the behaviour that protocols had without it, and must never change.
"""

from typing import Any

from pydantic import BaseModel

_QUESTION = "type name label hint optional measure correct"
_BLOCK = "when shuffle reverse_if flow"
# Format 1 as first released. Never add to it.
ALWAYS_WRITTEN = {
    part: frozenset(keys.split())
    for part, keys in {
        "Protocol": "format title description family language minutes reward currency contact deception progress "
        "stand_ins variables factors materials consent flow debrief scores exclusions incentives endings",
        "Consent": "title text recording question agree decline",
        "Debrief": "title text question keep withdraw",
        "Score": "label items reverse method formula measure",
        "Exclusion": "rule when reason",
        "Incentive": "amount promise role owed_after",
        "Ending": "title text action when debrief",
        "Screen": "screen when caption title text questions button check end_if promises reveals",
        "Check": "kind tries ending",
        "Exit": "when ending",
        "Group": f"{_BLOCK} group",
        "Loop": f"{_BLOCK} loop over where sample",
        "Number": f"{_QUESTION} min max unit whole",
        "Slider": f"{_QUESTION} min max unit whole left right step",
        "Scale": f"{_QUESTION} min max labels numbered",
        "Matrix": f"{_QUESTION} min max labels numbered rows shuffle",
        "Row": "name label measure correct",
        "Choice": f"{_QUESTION} options shuffle",
        "MultipleChoice": f"{_QUESTION} options shuffle",
        "Option": "value label",
        "FreeText": f"{_QUESTION} lines min_length max_length",
    }.items()
}


def freeze(protocol: BaseModel) -> str:
    return protocol.model_dump_json(exclude=_unused_keys(protocol))


def _unused_keys(value: Any) -> dict[Any, Any]:
    """The later keys that hold their defaults, nested as pydantic's `exclude` takes them."""
    unused: dict[Any, Any] = {}
    if isinstance(value, BaseModel):
        fields, always = type(value).model_fields, ALWAYS_WRITTEN.get(type(value).__name__, frozenset())
        inner: dict[Any, Any] = {key: getattr(value, key) for key in fields}
        later = (key for key in fields if key not in always)
        unused = {key: True for key in later if inner[key] == fields[key].get_default(call_default_factory=True)}
    elif isinstance(value, list | dict):
        inner = dict(enumerate(value)) if isinstance(value, list) else value
    else:
        return unused
    return {key: below for key, each in inner.items() if (below := _unused_keys(each))} | unused
