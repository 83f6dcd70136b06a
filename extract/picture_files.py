"""Decodes a picture file as forgivingly as a browser does, within limits. Pillow reads every format."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import pi_heif
from PIL import AvifImagePlugin, Image, ImageFile, ImageSequence, JpegImagePlugin

from poesia.core.errors import TooLarge, Unreadable
from poesia.extract.picture_views import fitted

FORMATS = ("PNG", "GIF", "WEBP", "AVIF", "HEIF", "BMP", "ICO", "CUR", "TIFF")  # and JPEG
MAX_PIXELS = 65_000_000
MAX_BASELINE_JPEG_PIXELS = 260_000_000  # never held in memory at full size
MAX_WEBP_AVIF_PIXELS = 26_000_000  # their decoders hold several copies
MAX_DOCUMENT_PIXELS = 400_000_000  # every frame of every picture
LEAST_COST = 100_000  # in pixels: even the smallest file or frame takes time
MAX_PADDING, MAX_PADDING_RATIO = 32 * 2**20, 50
ICON_SIDE, RULE_WIDTH = 64, 24  # nothing can be made out in an icon, or in a strip this thin
DRAFT_SIDE = 320  # what the detector reads: a JPEG is decoded at a half, a quarter or an eighth, down to this

ImageFile.LOAD_TRUNCATED_IMAGES = True
AvifImagePlugin.DEFAULT_MAX_THREADS = 1
# Pillow refuses at twice this figure, also where it allocates before we can look: in ICO, GIF and WebP.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", module=r"PIL\.")  # remarks on other people's files
pi_heif.register_heif_opener(decode_threads=1, thumbnails=False, depth_images=False, aux_images=False)
Image.init()  # load the decoders once, before workers are forked


@dataclass
class PixelBudget:
    """Bounds the time spent on one document."""

    left: int = MAX_DOCUMENT_PIXELS

    def spend(self, pixels: int) -> None:
        self.left -= max(pixels, LEAST_COST)
        if self.left < 0:
            raise TooLarge("it holds too many pictures or frames to check")


def decode_frames(file: bytes, budget: PixelBudget) -> Iterator[Image.Image]:
    """Every frame, each valid until the next is asked for. An icon has none."""
    budget.spend(LEAST_COST)
    shown = False
    try:
        picture = _open(file)
        if max(picture.size) <= ICON_SIDE or min(picture.size) <= RULE_WIDTH:
            return
        for frame in ImageSequence.Iterator(picture):
            _check_size(frame)
            budget.spend(frame.width * frame.height)
            frame.draft(None, fitted(frame, DRAFT_SIDE))
            frame.load()
            shown = True
            yield frame
    except Image.DecompressionBombError as error:
        raise TooLarge(f"the picture has over {MAX_PIXELS // 10**6} million pixels") from error
    except (TooLarge, MemoryError):
        raise
    except Exception as error:  # Pillow's parsers raise a dozen types on damaged files
        if not shown:  # otherwise the animation ends here, as it does in a browser
            raise Unreadable("the picture is damaged, or its format is not supported") from error


def _open(file: bytes) -> Image.Image:
    if file.startswith(b"\xff\xd8"):
        # Directly: Image.open would apply the lower limit, and add a camera's previews as frames.
        return JpegImagePlugin.JpegImageFile(io.BytesIO(file))
    if file.startswith(b"RIFF") and file.startswith(b"WEBP", 8):
        # Browsers show the top of a cut-off WebP; Pillow wants the length that the header states.
        stated = 8 + int.from_bytes(file[4:8], "little")
        file = file.ljust(min(stated, len(file) + MAX_PADDING, len(file) * MAX_PADDING_RATIO), b"\0")
    return Image.open(io.BytesIO(file), formats=FORMATS)


def _check_size(frame: Image.Image) -> None:
    limit = MAX_PIXELS
    if frame.format == "JPEG" and not frame.info.get("progressive"):
        limit = MAX_BASELINE_JPEG_PIXELS
    elif frame.format in ("WEBP", "AVIF", "HEIF"):
        limit = MAX_WEBP_AVIF_PIXELS
    if frame.width * frame.height > limit:
        raise TooLarge(f"the picture has over {limit // 10**6} million pixels")
