"""The API's reference, drawn from its OpenAPI schema. It needs no script and calls no other host."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.http import content_disposition_header
from django.utils.safestring import SafeString, mark_safe

from experiments.api.limits import CALLS_PER_MINUTE
from experiments.api.root import openapi
from experiments.protocol.text import markdown

from .frame import render, staff_page

Node = dict[str, Any]


@staff_page
def reference(request: HttpRequest) -> HttpResponse:
    schema = openapi()
    calls = [_call(method, path, each) for path, methods in schema["paths"].items() for method, each in methods.items()]
    return render(
        request,
        "admin/api_reference.html",
        title="API reference",
        calls=calls,
        errors=_errors(schema),
        limit=CALLS_PER_MINUTE,
        example=f'curl -H "Authorization: Token $TOKEN" {request.build_absolute_uri("/api/v1/studies/")}',
    )


@staff_page
def schema(request: HttpRequest) -> HttpResponse:
    disposition = content_disposition_header(True, "credence.openapi.json")
    return JsonResponse(openapi(), headers={"Content-Disposition": disposition}, json_dumps_params={"indent": 2})


def _errors(schema: Node) -> list[tuple[str, SafeString]]:
    """Each status that any call can fail with, and its meanings."""
    meanings: dict[str, dict[str, None]] = {}
    for operation in (each for methods in schema["paths"].values() for each in methods.values()):
        for status, reply in operation["responses"].items():
            if status >= "400":
                meanings.setdefault(status, {})[reply.get("description", "")] = None
    return [(status, _prose({"description": " ".join(each)})) for status, each in sorted(meanings.items())]


def _call(method: str, path: str, operation: Node) -> Node:
    parameters = [_field(each["name"], each["schema"] | each) for each in operation.get("parameters", ())]
    sent: Node = next(iter(operation.get("requestBody", {}).get("content", {}).values()), {})
    status, reply = min(operation["responses"].items())
    content = reply.get("content", {})
    return {
        "method": method.upper(),
        "path": path.removeprefix("/api/v1/"),
        "text": _prose(operation),
        "file_types": [name for name in content if name != "application/json"],
        "tables": {
            "Parameters": [each for each in parameters if each["name"] != "slug"],
            "Send": _fields(sent.get("schema", {})),
            f"Reply ({status})": _fields(content.get("application/json", {}).get("schema", {})),
        },
    }


def _resolved(node: Node) -> Node:
    if target := node.get("$ref") or node.get("allOf", [{}])[0].get("$ref"):
        named = openapi()["components"]["schemas"][target.rpartition("/")[2]]
        return named | {"description": ""} | node
    return node


def _fields(node: Node, prefix: str = "") -> list[Node]:
    """Nested ones too, as `results[].status`."""
    fields = []
    for name, each in _resolved(node).get("properties", {}).items():
        fields.append(_field(prefix + name, each := _resolved(each)))
        fields += _fields(each.get("items", each), f"{prefix}{name}{'[]' * ('items' in each)}.")
    return fields


def _field(name: str, node: Node) -> Node:
    kind = ", ".join(map(str, node.get("enum", ()))) or node.get("format") or node.get("type", "any")
    default = f"; default {str(node['default']).lower()}" if "default" in node else ""
    return {"name": name, "kind": kind + " or null" * node.get("nullable", False) + default, "text": _prose(node)}


def _prose(node: Node) -> SafeString:
    return mark_safe(markdown(node.get("description", "")))
