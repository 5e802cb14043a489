"""Sound and video are put in a new container, without tags or further tracks, and converted only if they must be."""

import io
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av

from experiments.errors import CredenceError
from experiments.protocol.media import MAX_STORED_BYTES, MediaType

# Other formats, such as playlists, would have FFmpeg open the files and addresses that they name.
READING = {"format_whitelist": "mov,matroska,mp3,wav,flac,ogg", "protocol_whitelist": "none", "max_pixels": "9000000"}
# What every browser plays, by its decoder.
SOUND_FORMATS: dict[str, tuple[str, MediaType]] = {
    "mp3float": ("mp3", "audio/mpeg"),
    "aac": ("mp4", "audio/mp4"),
    "pcm_s16le": ("wav", "audio/wav"),
    "flac": ("flac", "audio/flac"),
}
LARGEST_LOSSLESS_BYTES = 5_000_000
LONGEST_SIDE, MOST_BITS_A_SECOND = 1280, 4_000_000
CONVERTING_SECONDS = 40
TURNS: dict[int, list[tuple[str, str | None]]] = {
    90: [("transpose", "cclock")],
    180: [("hflip", None), ("vflip", None)],
    270: [("transpose", "clock")],
}


def repacked(name: str, data: bytes) -> tuple[bytes, MediaType, int, int]:
    """The content, its type, its width and its height."""
    try:
        with TemporaryDirectory(prefix="credence-") as folder:
            kind = _write(name, data, path := Path(folder, "recording"))
            return (content := path.read_bytes()), kind, *_size_when_played(content)
    except (av.FFmpegError, ValueError, StopIteration):
        raise CredenceError(
            f"{name} is damaged, or isn't sound or video. Export it again as MP3, or as MP4 with H.264."
        ) from None


def _open(data: bytes) -> Any:
    return av.open(io.BytesIO(data), options=READING, metadata_errors="ignore")


def _video_of(source: Any) -> Any:
    """An album's cover is a video stream too."""
    return next((each for each in source.streams.video if not each.disposition & each.disposition.attached_pic), None)


def _write(name: str, data: bytes, path: Path) -> MediaType:
    with _open(data) as source:
        video, sound = _video_of(source), next(iter(source.streams.audio), None)
        streams = [each for each in (video, sound) if each is not None]
        if not streams or any(each.codec_context is None for each in streams):
            raise ValueError("nothing can be played")
        codec = sound.codec_context.name if sound is not None else ""
        is_heavy = codec in ("pcm_s16le", "flac") and len(data) > LARGEST_LOSSLESS_BYTES
        keeps_sound = codec == "aac" if video is not None else codec in SOUND_FORMATS and not is_heavy
        format, kind = SOUND_FORMATS[codec if keeps_sound else "aac"] if video is None else ("mp4", "video/mp4")
        # With `faststart` it can play before all of it has arrived. `bitexact` leaves out FFmpeg's own tag.
        options = {"fflags": "+bitexact"} | ({"movflags": "+faststart"} if format == "mp4" else {})
        with av.open(str(path), "w", format=format, container_options=options) as target:
            tracks: dict[int, Any] = {}
            if video is not None:
                fits = _fits_phones(video, source, len(data))
                tracks[video.index] = _Copy(video, target) if fits else _Video(video, target, data)
            if sound is not None:
                tracks[sound.index] = _Copy(sound, target) if keeps_sound else _Sound(sound, target)
            deadline, size = time.monotonic() + CONVERTING_SECONDS, 0
            for packet in source.demux(streams):
                if packet.is_corrupt and "mp4" in source.format.name:
                    raise ValueError("the file was cut short")
                for written in tracks[packet.stream.index].packets(packet):
                    size += written.size
                    target.mux(written)
                if size > MAX_STORED_BYTES or time.monotonic() > deadline:
                    raise CredenceError(
                        f"{name} is too long to make ready for phones here. Shorten it, or export it with under "
                        f"{MAX_STORED_BYTES // 10**6} MB, as MP3 or as MP4 with H.264 at 720p."
                    )
    return kind


def _fits_phones(video: Any, source: Any, size: int) -> bool:
    context, seconds = video.codec_context, (source.duration or 0) / av.time_base
    is_light = size <= MAX_STORED_BYTES and 8 * size <= MOST_BITS_A_SECOND * max(seconds, 10)
    is_plain = context.name == "h264" and context.pix_fmt in ("yuv420p", "yuvj420p")
    return is_plain and is_light and max(context.width, context.height) <= LONGEST_SIDE


def _first_frame(data: bytes) -> Any:
    with _open(data) as source:
        video = _video_of(source)
        return next(source.decode(source.streams.audio[0] if video is None else video))


def _size_when_played(data: bytes) -> tuple[int, int]:
    if not isinstance(frame := _first_frame(data), av.VideoFrame):
        return 0, 0
    return (frame.height, frame.width) if frame.rotation % 180 else (frame.width, frame.height)


class _Copy:
    def __init__(self, stream: Any, target: Any) -> None:
        self.stream = target.add_stream_from_template(stream)

    def packets(self, packet: Any) -> Iterator[Any]:
        if packet.size:
            packet.stream = self.stream
            yield packet


class _Sound:
    def __init__(self, stream: Any, target: Any) -> None:
        layout = "mono" if stream.codec_context.channels == 1 else "stereo"
        self.stream = target.add_stream("aac", rate=48_000, layout=layout, bit_rate=160_000)

    def packets(self, packet: Any) -> Iterator[Any]:
        for frame in packet.decode():
            yield from self.stream.encode(frame)
        if not packet.size:
            yield from self.stream.encode(None)


class _Video:
    def __init__(self, stream: Any, target: Any, data: bytes) -> None:
        width, height = _size_when_played(data)
        scale = min(1, LONGEST_SIDE / max(width, height))
        width, height = (max(2, round(side * scale / 2) * 2) for side in (width, height))
        quality = {"preset": "veryfast", "crf": "23", "maxrate": "2500k", "bufsize": "5000k"}
        self.stream = target.add_stream("libx264", rate=stream.guessed_rate or 30, options=quality)
        self.stream.width, self.stream.height, self.stream.pix_fmt = width, height, "yuv420p"
        # One thread gives the same bytes each time, and leaves the other processors to participants.
        self.stream.codec_context.thread_count, self.stream.codec_context.time_base = 1, stream.time_base
        self.graph = graph = av.filter.Graph()
        steps = [*TURNS.get(_first_frame(data).rotation % 360, []), ("scale", f"{width}:{height}")]
        filters = [graph.add(*step) for step in (*steps, ("format", "yuv420p"), ("sidedata", "delete"))]
        graph.link_nodes(graph.add_buffer(template=stream), *filters, graph.add("buffersink")).configure()

    def packets(self, packet: Any) -> Iterator[Any]:
        for frame in packet.decode():
            self.graph.push(frame)
            yield from self.stream.encode(self.graph.pull())
        if not packet.size:
            yield from self.stream.encode(None)
