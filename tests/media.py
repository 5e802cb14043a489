"""Small pictures, sounds and videos that carry a secret in their metadata, and protocols that show them."""

import io
from random import Random

import av
import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, PngImagePlugin

from experiments.media.files import with_uploads
from tests.taking_part import protocol

SECRET = "angry-condition"


def picture(colour="red", size=(120, 80), format="PNG", **options):
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", SECRET)
    exif = Image.Exif()
    exif[0x010E], exif[0x0112] = SECRET, options.pop("orientation", 1)
    Image.new("RGB", size, colour).save(
        file := io.BytesIO(), format, pnginfo=text, exif=exif, comment=SECRET, **options
    )
    return file.getvalue()


def recording(format, video=None, sound=None, size=(64, 48), frames=10, rotation=0, noise=False):
    """A video is white on its left and black on its right, unless it is noise, which can't be compressed."""
    with av.open(file := io.BytesIO(), "w", format=format) as target:
        target.metadata["title"] = SECRET
        seen = target.add_stream(video, rate=10, width=size[0], height=size[1], pix_fmt="yuv420p") if video else None
        heard = target.add_stream(sound, rate=48_000, layout="mono") if sound else None
        if rotation:
            seen.set_display_rotation(rotation)
        for stream in target.streams:
            stream.metadata["title"] = stream.metadata["handler_name"] = SECRET
        for number in range(frames if video else 0):
            image = Image.new("RGB", size)
            image.paste("white", (0, 0, size[0] // 2, size[1]))
            if noise:
                image = Image.frombytes("RGB", size, Random(number).randbytes(3 * size[0] * size[1]))
            target.mux(seen.encode(av.VideoFrame.from_image(image)))
        if sound:
            tone = (8000 * np.sin(np.arange(4800 * frames) / 20)).astype("int16")[None]
            frame = av.AudioFrame.from_ndarray(tone, format="s16", layout="mono")
            frame.sample_rate, frame.pts = 48_000, 0
            target.mux(heard.encode(frame))
        for stream in target.streams:
            target.mux(stream.encode(None))
    return file.getvalue()


def uploads(files):
    return [SimpleUploadedFile(name, content) for name, content in files.items()]


def illustrated(*flow, files=None, **more):
    flow = flow or [showing("![A face](face.png)")]
    return with_uploads(protocol(*flow, **more), uploads({"face.png": picture()} if files is None else files))


def showing(text, name="look", **more):
    return {"screen": name, "title": "Look", "text": text} | more
