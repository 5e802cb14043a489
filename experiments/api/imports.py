"""Bringing in responses that were collected elsewhere, and undoing that."""

import time
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from experiments import jobs
from experiments.datasets import import_jobs
from experiments.datasets.importing import read_map
from experiments.errors import Blinded, CredenceError
from experiments.imports import uploads
from experiments.imports.outcomes import outcome_of
from experiments.imports.records import Reason
from experiments.models import Import, Job, Membership, Upload
from experiments.spreadsheets import MAX_BYTES

from .base import StudyView, checked

WAIT_SECONDS, POLL_SECONDS = 240, 0.25


class ImportSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="CSV, TSV or .xlsx, zipped or not.")
    map = serializers.FileField(required=False, help_text="The column map, as a YAML file.")
    dry_run = serializers.BooleanField(default=False, help_text="Store nothing, and say what would be stored.")
    background = serializers.BooleanField(default=False, help_text="Reply at once, with an address to follow.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if any(len(self.initial_data.getlist(name)) > 1 for name in self.initial_data):
            raise serializers.ValidationError("Send each field once, and one table at a time.")
        return attrs


class SkippedSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField()
    reason = serializers.ChoiceField([each.name.lower() for each in Reason])
    detail = serializers.CharField(allow_blank=True)


class PairingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="A question, factor or order.")
    item = serializers.CharField(allow_blank=True)
    ours = serializers.CharField(allow_blank=True, help_text="The protocol's wording.")
    column = serializers.CharField(allow_blank=True)
    theirs = serializers.CharField(allow_blank=True, help_text="The file's wording, where it has any.")


class CodingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="A question, matrix or factor.")
    found = serializers.CharField(help_text="What the file says.")
    meaning = serializers.CharField(help_text="What is stored for it.")
    count = serializers.IntegerField()


class ImportedSerializer(serializers.Serializer[Any]):
    dry_run = serializers.BooleanField()
    number = serializers.IntegerField(allow_null=True, help_text="To undo it by. Null if nobody was stored.")
    people = serializers.IntegerField(help_text="How many are new.")
    standing = serializers.DictField(child=serializers.IntegerField(), help_text="How many are included, and so on.")
    skipped = SkippedSerializer(many=True)
    columns = PairingSerializer(many=True)
    codings = CodingSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())
    summary = serializers.CharField(help_text="All of it in words, as the command prints it.")


class UploadSerializer(serializers.Serializer[Any]):
    url = serializers.URLField()
    state = serializers.CharField(help_text="`waiting`, `running`, `done`, `failed` or `cancelled`.")
    progress = serializers.FloatField()
    message = serializers.CharField(allow_blank=True)
    error = serializers.CharField(allow_blank=True)
    result = ImportedSerializer(allow_null=True)


class PastImportSerializer(serializers.ModelSerializer[Import]):
    by = serializers.CharField(source="by.username", default=None, allow_null=True)

    class Meta:
        model = Import
        fields = ["number", "filename", "people", "by", "at", "undone_at"]


class PastImportsSerializer(serializers.Serializer[Any]):
    results = PastImportSerializer(many=True)


class ImportView(StudyView):
    role = Membership.Role.EDITOR

    def wait_for(self, job: int | None) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while job and Job.objects.filter(pk=job, state__in=Job.UNFINISHED).exists() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def find_upload(self, key: int) -> Upload:
        if upload := uploads.waiting(self.study, self.request.user, by_api=True).filter(pk=key).first():
            return upload
        raise NotFound("You have no such upload. Each is kept for up to two hours.")

    def standing(self, key: int) -> dict[str, Any]:
        # The job first: once it has ended, the upload is sure to hold its outcome.
        job = jobs.jobs_of(self.study).filter(pk=self.find_upload(key).job_id or 0).first()
        outcome = outcome_of(self.find_upload(key))
        url = reverse("api-upload", [self.study.slug, key], request=self.request)
        if job and not outcome:
            error = job.error if job.is_finished else ""
            found = {"state": job.state, "progress": job.progress, "message": job.message, "error": error}
        else:
            state = Job.State.DONE if "result" in outcome else Job.State.FAILED
            found = {"state": state, "progress": 1, "message": "", "error": outcome.get("error", "")}
        return {"url": url, **found, "result": outcome.get("result")}


class Imports(ImportView):
    serializer_class = PastImportsSerializer
    parser_classes = [MultiPartParser]

    def get(self, request: Request, slug: str) -> Response:
        """The study's imports, newest first. It needs the editor role."""
        return Response(
            PastImportsSerializer({"results": self.study.imports.select_related("by").order_by("-number")}).data
        )

    @extend_schema(
        request=ImportSerializer,
        responses={200: ImportedSerializer, 202: UploadSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Stores everyone in a table, or nobody. Sending it again adds nobody. It needs the editor role.

        The reply is 202, with an address to follow, if you ask for `background` or the work takes over four minutes.
        """
        if request.query_params:
            raise serializers.ValidationError("Send dry_run as a field of the form, beside the file.")
        sent = checked(ImportSerializer(data=request.data))
        file, map_file = sent["file"], sent.get("map")
        column_map = read_map(map_file.read(MAX_BYTES + 1), map_file.name) if map_file else None
        upload = uploads.hold(self.study, file.read(MAX_BYTES + 1), file.name, column_map, by=request.user, by_api=True)
        import_jobs.start(import_jobs.WHOLE, upload, dry_run=sent["dry_run"])
        if not sent["background"]:
            self.wait_for(upload.job_id)
        standing = self.standing(upload.pk)
        if sent["background"] or standing["state"] in Job.UNFINISHED:
            return Response(standing, status=202, headers={"Location": standing["url"]})
        outcome = outcome_of(self.find_upload(upload.pk))
        uploads.discard(upload)
        if "error" in outcome:
            raise (Blinded if outcome["blinded"] else CredenceError)(outcome["error"])
        if not outcome:
            raise JobLost(standing["error"] or "The import was cancelled, and nobody was stored.")
        return Response(outcome["result"])


class JobLost(APIException):
    default_code = "server_error"


class OneUpload(ImportView):
    serializer_class = UploadSerializer

    def get(self, request: Request, slug: str, id: int) -> Response:
        """Ask again until `state` is `done`, `failed` or `cancelled`. Only the sender of the file can."""
        return Response(self.standing(id))


class OneImport(ImportView):
    serializer_class = PastImportSerializer

    def find(self, number: int) -> Import:
        if entry := self.study.imports.filter(number=number).first():
            return entry
        raise NotFound("The study has no such import.")

    def get(self, request: Request, slug: str, number: int) -> Response:
        """One import. `undone_at` is null while its people are in the study."""
        return Response(PastImportSerializer(self.find(number)).data)

    @extend_schema(responses={200: PastImportSerializer, 202: PastImportSerializer})
    def delete(self, request: Request, slug: str, number: int) -> Response:
        """Undoes the import: deletes its people, and stored results that rest on them. 202 means it is under way."""
        if job := import_jobs.start_undo(self.find(number), by=request.user):
            self.wait_for(job.pk)
            job.refresh_from_db()
        entry = self.find(number)
        if job and job.is_finished and not entry.undone_at:
            raise JobLost(job.error or "The undoing was cancelled.")
        return Response(PastImportSerializer(entry).data, status=200 if entry.undone_at else 202)
