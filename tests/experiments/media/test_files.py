"""Checking files, stripping their metadata and sizing them."""

import io

import av
import pytest
from PIL import Image

from experiments.errors import CredenceError
from experiments.media import files
from experiments.protocol.loader import as_yaml, load_file
from tests.media import SECRET, illustrated, picture, recording, showing
from tests.taking_part import protocol


def prepared(name, data):
    made = illustrated(showing(f"![It]({name})"), files={name: data})
    return made.media[name], made.contents[made.media[name].sha256]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "GIF"])
def test_a_picture_loses_its_metadata_and_anything_after_its_end(format):
    data = picture(format=format)
    assert SECRET.encode() in data
    medium, content = prepared("a.png", data + b"<script>alert(1)</script>")
    assert SECRET.encode() not in content and b"<script" not in content
    assert (medium.width, medium.height) == (120, 80)
    assert Image.open(io.BytesIO(content)).convert("RGB").getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=4)


def test_a_photo_is_turned_upright_and_sized_for_phones():
    medium, _ = prepared("a.JPG", picture(size=(3200, 1600), format="JPEG", orientation=6))
    assert (medium.type, medium.width, medium.height) == ("image/jpeg", 800, 1600)


def test_sixteen_bits_of_grey_transparency_and_animation_survive():
    def through(image, name, **options):
        image.save(file := io.BytesIO(), name[2:], **options)
        return Image.open(io.BytesIO(prepared(name, file.getvalue())[1]))

    assert through(Image.new("I;16", (4, 4), 128 * 257), "a.png").getpixel((0, 0)) == (128, 128, 128)
    assert through(Image.new("RGBA", (4, 4), (1, 2, 3, 4)), "a.png").getpixel((0, 0)) == (1, 2, 3, 4)
    first, second = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    assert through(first, "a.gif", save_all=True, append_images=[second], duration=200).n_frames == 2


@pytest.mark.parametrize(
    ("name", "format", "video", "sound", "kind"),
    [
        ("a.mp3", "mp3", None, "libmp3lame", "audio/mpeg"),
        ("a.wav", "wav", None, "pcm_s16le", "audio/wav"),
        ("a.wav", "wav", None, "pcm_s24le", "audio/mp4"),
        ("a.flac", "flac", None, "flac", "audio/flac"),
        ("a.ogg", "ogg", None, "libopus", "audio/mp4"),
        ("a.mov", "mov", "libx264", "aac", "video/mp4"),
        ("a.webm", "webm", "libvpx-vp9", "libopus", "video/mp4"),
    ],
)
def test_a_recording_loses_its_tags_and_keeps_its_length(name, format, video, sound, kind):
    data = recording(format, video, sound)
    assert SECRET.encode() in data
    medium, content = prepared(name, data)
    assert medium.type == kind and SECRET.encode() not in content
    assert prepared(name, data)[0] == medium
    with av.open(io.BytesIO(content)) as played:
        assert played.duration / av.time_base == pytest.approx(1, abs=0.1)
        assert len(played.streams) == (2 if video else 1)


def test_a_phones_video_stays_upright():
    assert prepared("a.mp4", recording("mp4", "libx264", rotation=-90))[0].height == 64
    medium, content = prepared("a.mp4", recording("mp4", "libx264", size=(2560, 320), frames=2, rotation=-90))
    frame = next(av.open(io.BytesIO(content)).decode(video=0))
    assert (medium.width, medium.height, frame.rotation) == (160, 1280, 0)
    assert frame.to_image().getpixel((80, 10))[0] > 200  # A clockwise turn puts the left on top.


@pytest.mark.parametrize(
    ("name", "data", "why"),
    [
        ("a.svg", b"<svg/>", "isn't a kind of file"),
        ("a.png", b"<html><script></script>", "isn't a PNG"),
        ("a.png", b"", "isn't a PNG"),
        ("a.jpg", picture(format="JPEG")[:-60], "damaged"),
        ("a.mp4", b"ffconcat version 1.0\nfile a.wav\n", "isn't sound or video"),
        ("a.mp3", picture(), "isn't sound or video"),
    ],
    ids=range(6),
)
def test_what_is_not_media_is_refused_by_name(name, data, why):
    with pytest.raises(CredenceError, match=f"{name} .*{why}"):
        prepared(name, data)


def test_half_of_a_video_is_refused():
    _, whole = prepared("a.mp4", recording("mp4", "libx264", noise=True))
    with pytest.raises(CredenceError, match="damaged"):
        prepared("a.mp4", whole[: len(whole) // 2])


def test_limits_apply_before_the_whole_is_read_or_decoded(monkeypatch):
    Image.new("1", (8000, 8000)).save(file := io.BytesIO(), "PNG")
    with pytest.raises(CredenceError, match="50 million pixels"):
        prepared("a.png", file.getvalue())

    class Endless(io.BytesIO):
        def read(self, size):
            return bytes(size)

    with pytest.raises(CredenceError, match="over 25 MB"):
        files.with_files(protocol(), {"a.png": Endless()})


def test_files_are_read_only_from_the_protocols_folder(tmp_path):
    (folder := tmp_path / "study" / "faces").mkdir(parents=True)
    for path in (folder / "a.png", tmp_path / "private.png"):
        path.write_bytes(picture())
    (folder / "b.png").symlink_to(tmp_path / "private.png")
    text = f"![A](faces/a.png) ![B](faces/b.png) ![C](../private.png) ![D]({tmp_path}/private.png)"
    (path := folder.parent / "study.yaml").write_text(as_yaml(protocol(showing(text))))
    assert list(files.with_files_beside(load_file(path), path).media) == ["faces/a.png"]
