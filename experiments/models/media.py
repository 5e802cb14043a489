from django.db import models

from experiments.protocol.errors import Problem, ProtocolError
from experiments.protocol.schema import Protocol

from .drafts import Draft
from .studies import Study, Version


class MediaFile(models.Model):
    """The content of a picture, sound or video that a version or draft of the study lists. It never changes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="media_files")
    sha256 = models.CharField(max_length=64)
    type = models.CharField(max_length=20)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sha256", "study"], name="one_media_file_per_hash")]

    def __str__(self) -> str:
        return self.sha256[:12]


def store_media(study: Study, protocol: Protocol) -> None:
    """Call it before taking the study's lock, which arrivals wait for. Raises ProtocolError if a file is nowhere."""
    if not protocol.media:
        return
    stored = set(study.media_files.values_list("sha256", flat=True))
    new = {name: each for name, each in protocol.media.items() if each.sha256 not in stored}
    if absent := [name for name, each in new.items() if each.sha256 not in protocol.contents]:
        remedy = "is listed, but its file didn't come with the protocol; add the file, or remove it from `media`"
        raise ProtocolError(Problem(("media",), f"{name} {remedy}") for name in absent)
    for each in new.values():
        row = MediaFile(study=study, sha256=each.sha256, type=each.type, content=protocol.contents[each.sha256])
        MediaFile.objects.bulk_create([row], ignore_conflicts=True)


def drop_unlisted_media(study: Study, draft: Draft) -> None:
    """Those that no version, preview or Undo can need. The caller holds the study's lock."""
    stored = study.media_files.values_list("sha256", flat=True)
    if unlisted := {each for each in stored if each not in draft.content and each not in draft.previous}:
        for content in Version.with_drafts.filter(study=study).values_list("content", flat=True).iterator():
            unlisted = {each for each in unlisted if each not in content}
        study.media_files.filter(sha256__in=unlisted).delete()


def content_of(study: Study, sha256: str) -> bytes:
    return bytes(study.media_files.values_list("content", flat=True).get(sha256=sha256))


def with_contents(study: Study, protocol: Protocol) -> Protocol:
    """A copy of one of the study's protocols that can be stored in another study."""
    copy = Protocol.from_frozen(protocol.frozen)
    copy.contents.update({each.sha256: content_of(study, each.sha256) for each in protocol.media.values()})
    return copy
