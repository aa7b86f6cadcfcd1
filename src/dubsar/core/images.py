"""The one image loader."""

import math
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from dubsar.core.arrays import Colour, Grey
from dubsar.core.errors import InputError
from dubsar.core.limits import MAX_PIXELS
from dubsar.core.text import refuse_pointer

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".jp2", ".pbm", ".pgm", ".ppm", ".avif"),
    # Not readable, but listed so that they are reported rather than passed over.
    *(".heic", ".heif", ".svg", ".dng", ".cr2", ".nef"),
)

_ORIENTATION = 0x0112
_LIFTING = threading.Lock()


@contextmanager
def _own_limit() -> Iterator[int | None]:
    """Lift Pillow's limit, which is below a large archival scan, and yield what it was."""
    with _LIFTING:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield limit
        finally:
            Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Given a name, Pillow maps a plain TIFF into memory and scrambles it if it is rotated.
        with path.open("rb") as file, ExitStack() as stack:
            with _own_limit() as limit:
                image = stack.enter_context(Image.open(file))
            pixels = image.width * image.height
            if pixels > MAX_PIXELS:
                raise InputError(
                    f"the image is {image.width:,} x {image.height:,} pixels; "
                    f"the limit is {MAX_PIXELS // 10**6} megapixels"
                )
            # Some decoders check again. Only such huge files take turns, which also spares memory.
            if limit is not None and pixels > limit:
                stack.enter_context(_own_limit())
            yield image
    except UnidentifiedImageError:
        refuse_pointer(path)
        raise InputError("the file is not a readable image; save it as PNG, JPEG or TIFF") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"the image cannot be read ({error})") from None


def image_size(path: Path) -> tuple[int, int]:
    """The upright (width, height)."""
    with _opened(path) as image:
        # Pillow already reports a TIFF's size upright.
        turned = image.format != "TIFF" and image.getexif().get(_ORIENTATION, 1) in (5, 6, 7, 8)
        return image.size[::-1] if turned else image.size


def load_grey(path: Path) -> Grey:
    """The upright image as 8-bit grey. Raises `InputError` with the reason if there is none."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return to_bytes(np.asarray(image))
        if image.has_transparency_data:
            return _flatten(*np.asarray(image.convert("RGBA").convert("LA")).transpose(2, 0, 1))
        return np.asarray(
            image.getchannel("L") if image.mode in ("L", "LAB") else image.convert("L")
        )


def load_colour(
    path: Path, longest: int | None = None, box: tuple[int, int, int, int] | None = None
) -> Colour:
    """The upright image or a ``box`` (x, y, w, h) of it, as 8-bit RGB of at most ``longest`` a side.

    A JPEG is decoded at a half, a quarter or an eighth where that is enough, which is much faster.
    What is transparent becomes white.
    """
    with _opened(path) as image:
        full = max(image.size)
        if longest is not None and (scale := longest / (max(box[2:]) if box else full)) < 1:
            image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            image = Image.fromarray(to_bytes(np.asarray(image)))
        if box:
            x, y, w, h = np.multiply(box, max(image.size) / full)
            image = image.crop((int(x), int(y), math.ceil(x + w), math.ceil(y + h)))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            colour = np.asarray(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))
        else:
            colour = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    return colour if longest is None else shrink(colour, longest / max(colour.shape[:2]))


def encode_image(image: Colour | Grey, suffix: str, quality: int = 92) -> bytes:
    """The bytes of a ``.jpg`` or ``.png`` file."""
    ordered = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, ordered, options)[1].tobytes()


def to_bytes(deep: np.ndarray) -> Grey:
    """Samples of any depth as 8 bits. Scanners fill 10, 12, 14 or 16 bits of a 16-bit file."""
    deep = np.nan_to_num(deep).clip(0)
    if deep.dtype.kind in "fb" and deep.max() <= 1:
        return np.asarray((deep * 255.0).round(), np.uint8)
    spare = max(0, int(deep.max()).bit_length() - 8)
    return np.asarray(deep // 2**spare, np.uint8)


def shrink(image: Grey, scale: float) -> Grey:
    """The image reduced by averaging, or itself if ``scale`` is 1 or more."""
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return image if scale >= 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _flatten(grey: Grey, alpha: Grey) -> Grey:
    if alpha.min() == alpha.max():
        return np.ascontiguousarray(grey)
    if np.ptp(grey[alpha > alpha.max() // 2]) < 64:
        # All that shows is one colour, whether black or white, so the drawing is in the alpha.
        return np.asarray(255 - alpha)
    return np.asarray(255 - (255 - grey).astype(np.uint16) * alpha // 255, np.uint8)
