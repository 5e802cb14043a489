"""The ways in which files reach a study, and how versions, copies and archives keep them."""

import asyncio
import zipfile

import pytest
from django.core.management import call_command
from django.db import connections
from django.test import Client

from analysis.archive.restoration import restore
from analysis.core.meaning import meaning_of
from credence.web.lanes import Lane
from credence.web.media import Media
from experiments.authoring import revisions
from experiments.authoring.drafts import draft_of, working_protocol
from experiments.models import ApiToken, MediaFile, Study
from experiments.participation import media
from experiments.protocol.errors import ProtocolError
from experiments.protocol.loader import as_yaml
from experiments.studies import deletion, lifecycle
from tests.media import illustrated, picture, recording, showing, uploads
from tests.taking_part import HIDDEN, consenting, number_screen, open_study, protocol

BARE = protocol(showing("![A face](faces/face.png)"))
PAGE = "/admin/studies/small/design/media/"


@pytest.fixture
def panel(owner):
    (client := Client()).force_login(owner, "django.contrib.auth.backends.ModelBackend")
    return client


def form(panel, **more):
    return dict(HIDDEN.findall(panel.get(PAGE).text)) | more


def test_a_folder_the_api_and_the_admin_give_one_version(owner, panel, tmp_path):
    (tmp_path / "faces").mkdir()
    (tmp_path / "faces/face.png").write_bytes(picture())
    (path := tmp_path / "study.yaml").write_text(as_yaml(BARE))
    call_command("check_protocol", path)
    call_command("create_study", path, "--slug=folder", "--open")
    api = Client(headers={"Authorization": f"Token {ApiToken.issue(owner)}"})
    files = {"study.yaml": path.read_bytes(), "face.png": picture()}
    source, face = uploads(files)
    assert api.post("/api/v1/studies/", {"slug": "api", "protocol": source, "media": face}).status_code == 201
    panel.post("/admin/new/", {"name": "A", "slug": "admin", "protocol": "file", "file": uploads(files)})
    panel.post("/admin/new/", {"name": "A", "slug": "copy", "protocol": "copy", "source": "api"})
    hashes = {each.protocol.hash for each in Study.objects.all()}
    assert len(hashes) == 1 and BARE.hash not in hashes
    assert [each.media_files.count() for each in Study.objects.all()] == [1, 1, 1, 1]


def test_listing_another_studys_file_does_not_bring_it(db):
    listed = open_study(illustrated()).protocol
    with pytest.raises(ProtocolError, match="didn't come with the protocol"):
        lifecycle.create_study(listed, "other")
    assert Study.objects.count() == 1


def test_uploading_twice_beside_a_colleague_and_removing(owner, panel):
    study = lifecycle.create_study(BARE, "small", by=owner)
    assert "haven't uploaded: faces/face.png" in panel.get(PAGE).text
    opened = form(panel)

    def send(files):
        return panel.post(PAGE, opened | {"file": uploads(files)})

    assert "isn&#x27;t a PNG" in send({"face.png": picture(), "b.png": b"no"}).text and not MediaFile.objects.exists()
    assert [send({name: picture()}).status_code for name in ("face.png", "face.png", "b.png")] == [302] * 3
    assert send({"face.png": picture("blue")}).status_code == 409  # It would replace a file that the page never showed.
    assert list(working_protocol(study).media) == ["b.png", "faces/face.png"]
    assert "File “b.png”" in panel.get("/admin/studies/small/design/publish/").text
    for name in ("b.png", "faces/face.png"):
        panel.post(PAGE, form(panel, remove=name))
    assert not working_protocol(study).media and MediaFile.objects.exists()  # For Undo.
    revisions.save(study, protocol(), draft_of(study).revision)
    assert not MediaFile.objects.exists()


def test_people_keep_their_versions_file_and_researchers_see_it(owner, panel):
    study = open_study(first := illustrated(), by=owner)
    person, address = consenting(study), first.media["face.png"].address
    assert panel.get("/admin/studies/small/preview/print/").text.count(f'src="{address}"') == 2
    revisions.publish_from_outside(study, second := illustrated(files={"face.png": picture("blue")}))
    assert address in person.open(person.url).html and Client().get(address).status_code == 200
    assert second.media["face.png"].address in consenting(study).html
    assert address in panel.get(f"/admin/studies/small/participants/{person.row.pseudonym}/screens/2/").text


def test_publishing_again_keeps_a_file_that_is_not_sent_again(db):
    study = open_study(first := illustrated())
    version = revisions.publish_from_outside(study, protocol(showing("Here: ![A face](face.png)")))
    assert (version.number, version.protocol.media) == (2, first.media)


def test_versions_with_different_pictures_are_not_pooled_unasked():
    red, blue = meaning_of(illustrated()), meaning_of(illustrated(files={"face.png": picture("blue")}))
    assert red.differences(blue) == ["the pictures, sound or video of look"]
    assert not red.differences(meaning_of(illustrated(showing("![A face](b.png)"), files={"b.png": picture()})))


def test_the_front_server_reads_a_file_once_and_forgets_it_with_its_study(transactional_db, monkeypatch):
    study = open_study(
        made := illustrated(showing("![A](a.mp4)"), files={"a.mp4": recording("mp4", "libx264", noise=True, frames=60)})
    )
    (content,), front, readings, fetch = made.contents.values(), Media(), [], media.fetch
    monkeypatch.setattr(media, "fetch", lambda sha256: readings.append(sha256) or fetch(sha256))

    async def ask(**more):
        reply = await front.answer({"REQUEST_METHOD": "GET", "PATH_INFO": made.media["a.mp4"].address} | more)
        return reply.status, reply.body and b"".join([chunk async for chunk in reply.body])

    async def together():
        return await asyncio.gather(ask(), ask(), ask(HTTP_RANGE="bytes=10-"), ask(REQUEST_METHOD="HEAD"))

    assert asyncio.run(together()) == [(200, content), (200, content), (206, content[10:]), (200, b"")]
    assert len(readings) == 1
    deletion.delete_study(study)
    front.kept = {sha256: (file, 0) for sha256, (file, _) in front.kept.items()}  # A minute later.
    assert asyncio.run(ask()) == (404, b"")
    asyncio.run(_close_connection(front))


async def _close_connection(front):
    deadline = asyncio.get_running_loop().time() + 10
    await front.lanes.run(Lane("media", 1), lambda deliver: deliver(connections.close_all()), deadline)


def test_the_archive_carries_every_versions_files(owner, tmp_path):
    flow = showing("![A face](face.png)"), number_screen("guess")
    study = lifecycle.create_study(first := illustrated(*flow), "small", by=owner)
    lifecycle.publish(study, second := illustrated(*flow, files={"face.png": picture("blue")}))
    call_command("simulate", "small", "-n3")
    call_command("archive", "small", "--data=simulated", "--out", path := tmp_path / "archive.zip")
    deletion.delete_study(study)
    assert not MediaFile.objects.exists()
    copy = restore(path, slug="copy")
    assert [each.hash for each in copy.versions.order_by("number")] == [first.hash, second.hash]
    assert {each.sha256: bytes(each.content) for each in copy.media_files.all()} == first.contents | second.contents
    zipfile.ZipFile(path).extractall(tmp_path)
    call_command("create_study", next(tmp_path.rglob("protocol-version-1.yaml")), "--slug=again")
    assert Study.objects.get(slug="again").protocol.hash == first.hash
