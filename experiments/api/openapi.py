"""A view is described from its own attributes. It needs `extend_schema` only for a body or an unusual reply."""

from typing import Any

from drf_spectacular.openapi import AutoSchema

from .errors import ErrorSerializer

BODY_ERRORS = {
    408: "The body stopped arriving.",
    411: "The body was sent in chunks, without a `Content-Length`.",
    413: "The body is too large.",
    415: "The address doesn't take a body of that type.",
}


class ViewSchema(AutoSchema):
    view: Any  # An ApiView. Importing that here would be circular, since DRF's views load this class.

    def get_override_parameters(self) -> list[Any]:
        return [self.view.query_class] if self.method == "GET" and self.view.query_class().fields else []

    def get_response_serializers(self) -> Any:
        return {200: self.view.serializer_class(many=bool(self.view.pagination_class))}

    def get_operation_id(self) -> str:
        is_list = self.view.serializer_class and "results" in self.view.serializer_class().fields
        return super().get_operation_id().replace("_retrieve", "_list" if is_list else "_retrieve")

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            failures = self.view.failures | (BODY_ERRORS if "requestBody" in operation else {})
            for status, meaning in failures.items():
                operation["responses"][str(status)] = {"content": content, "description": meaning}
        return operation
