"""A picture is drawn anew from its pixels, so nothing else in the file survives."""

import io
import warnings

from PIL import Image, ImageCms, ImageOps, ImageSequence

from experiments.errors import CredenceError
from experiments.protocol.media import MediaType

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 1600
LARGEST_PNG = 500_000


def redrawn(name: str, data: bytes) -> tuple[bytes, MediaType, int, int]:
    """The content, its type, its width and its height."""
    too_large = CredenceError(f"{name} has over {MAX_PIXELS // 10**6} million pixels. Save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(io.BytesIO(data), formats=FORMATS)
        # The further frames of a phone's photo (MPO) are previews and depth maps.
        frames = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        if picture.width * picture.height * frames > MAX_PIXELS:
            raise too_large
        return _animation(picture) if frames > 1 else _still(picture)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, ImageCms.PyCMSError):
        raise CredenceError(
            f"{name} is damaged, or isn't a PNG, JPEG, GIF or WebP picture. Open it and save it again as PNG or JPEG."
        ) from None


def _still(picture: Image.Image) -> tuple[bytes, MediaType, int, int]:
    pixels = _pixels(picture)
    if picture.format in ("JPEG", "MPO"):
        return _saved(pixels, "JPEG", quality=90, subsampling=0, optimize=True), "image/jpeg", *pixels.size
    # A drawing keeps every pixel. A photograph that was saved as PNG would be slow on a phone.
    if len(content := _saved(pixels, "PNG")) <= LARGEST_PNG:
        return content, "image/png", *pixels.size
    return _saved(pixels, "WEBP", quality=92), "image/webp", *pixels.size


def _animation(picture: Image.Image) -> tuple[bytes, MediaType, int, int]:
    frames, durations = [], []
    for frame in ImageSequence.Iterator(picture):
        frames.append(_pixels(frame))
        durations.append(round(frame.info.get("duration") or 100))
    timing = {"duration": durations, "loop": picture.info.get("loop", 1)}
    content = _saved(frames[0], "WEBP", save_all=True, append_images=frames[1:], lossless=True, method=1, **timing)
    return content, "image/webp", *frames[0].size


def _pixels(picture: Image.Image) -> Image.Image:
    """Upright and in sRGB, since the metadata that would have said how to show them is dropped."""
    pixels = ImageOps.exif_transpose(picture)
    if pixels.mode.startswith("I"):  # Converting 16 bits of grey would clip them to white.
        pixels = pixels.point(lambda value: value / 257).convert("L")
    mode = "RGBA" if pixels.has_transparency_data else "RGB"
    if pixels.mode != "CMYK":
        pixels = pixels.convert(mode)
    pixels.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    if embedded := picture.info.get("icc_profile"):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
        if pixels.mode.startswith(profile.profile.xcolor_space.strip()):
            pixels = (
                ImageCms.profileToProfile(pixels, profile, ImageCms.createProfile("sRGB"), outputMode=mode) or pixels
            )
    return Image.frombytes(mode, pixels.size, pixels.convert(mode).tobytes())


def _saved(pixels: Image.Image, format: str, **options: object) -> bytes:
    pixels.save(file := io.BytesIO(), format, **options)
    return file.getvalue()
