"""A protocol in the body of a call, and what the pre-launch check says of it."""

import json
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from experiments.authoring import new_protocols
from experiments.authoring.surveys import NO_MATERIALS, ONLY_FOR_SURVEYS, Survey
from experiments.errors import CredenceError
from experiments.imports import qsf
from experiments.media.files import with_uploads
from experiments.models import Study
from experiments.protocol.loader import built_in
from experiments.protocol.media import MAX_FILES
from experiments.protocol.schema import Protocol
from experiments.studies import lifecycle


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "object"}]})
class ProtocolField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        return data


class ProtocolSerializer(serializers.Serializer[Any]):
    protocol = ProtocolField(
        help_text="A built-in name, the text of a protocol file, or the protocol as an object. In a form, the file."
    )
    materials = serializers.ListField(
        child=serializers.FileField(),
        required=False,
        max_length=20,
        help_text="In a form, each spreadsheet that the protocol names, under that file name.",
    )
    media = serializers.ListField(
        child=serializers.FileField(),
        required=False,
        max_length=MAX_FILES,
        help_text="In a form, each picture, sound and video that the protocol names, under that file name.",
    )


class CheckSerializer(serializers.Serializer[Any]):
    errors = serializers.ListField(  # type: ignore[assignment]
        child=serializers.CharField(), help_text="The study can't be opened until these are put right."
    )
    warnings = serializers.ListField(child=serializers.CharField())


def take_survey(sent: dict[str, Any]) -> Survey | None:
    """If the protocol is a Qualtrics survey, removes its fields from `sent`."""
    source, consent, content = sent["protocol"], sent.pop("consent", ""), None
    if hasattr(source, "read"):
        content = new_protocols.survey_among([source])
    elif isinstance(source, dict) and "SurveyElements" in source:
        content = json.dumps(source).encode()
    elif isinstance(source, str) and qsf.is_survey_file("", text := source.encode(errors="replace")):
        content = text
    if content is None:
        if consent:
            raise CredenceError(ONLY_FOR_SURVEYS)
        return None
    del sent["protocol"]
    if sent.pop("materials", []):
        raise CredenceError(NO_MATERIALS)
    return Survey(content, consent)


def take_protocol(sent: dict[str, Any]) -> Protocol:
    """Removes its fields from `sent`. A name is only ever a built-in one, never a file on the server."""
    source, materials, media = sent.pop("protocol"), sent.pop("materials", []), sent.pop("media", [])
    files = new_protocols.read_uploads(materials)
    if hasattr(source, "read"):
        source.name = "protocol.yaml"  # Whatever it was called, it is no picture.
        (source,) = new_protocols.read_uploads([source]).values()
    elif not isinstance(source, str):
        source = json.dumps(source, ensure_ascii=False)
    elif ":" not in source:
        if materials or media:
            raise CredenceError("A built-in protocol has its own materials. Send a protocol file that names yours.")
        return built_in(source[:100])
    return with_uploads(new_protocols.from_upload(source, files, materials), media)


def findings(protocol: Protocol, study: Study) -> dict[str, list[str]]:
    report = lifecycle.check(protocol, study)
    return {"errors": list(map(str, report.errors)), "warnings": list(map(str, report.warnings))}
