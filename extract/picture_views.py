"""From a picture's frames to a few small RGB arrays that show what a pupil would see."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from poesia.models.pictures import Pixels

MAX_FRAMES = 8
VIEW_SIDE = 640  # twice what the detector reads
MAX_ASPECT, MAX_PIECES = 3, 8
TRANSLUCENT_SHARE = 0.1
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def views_of(frames: Iterable[Image.Image]) -> Iterator[Pixels]:
    for frame in _most_different(map(_sampled, frames)):
        smooth = _upright(frame)
        if (size := fitted(smooth, VIEW_SIDE)) != smooth.size:
            smooth = smooth.resize(size, Image.Resampling.BOX)
        for flat in _on_backgrounds(smooth):
            longer_axis = int(flat.width > flat.height)
            yield from np.array_split(np.asarray(flat), _pieces(flat), longer_axis)


def _pieces(frame: Image.Image) -> int:
    """A long strip is cut up: shrunk whole, it would show nothing."""
    return min(math.ceil(max(frame.size) / min(frame.size) / MAX_ASPECT), MAX_PIECES)


def fitted(frame: Image.Image, side: int) -> tuple[int, int]:
    """The size at which none of its pieces is longer than `side`."""
    scale = min(1, side * _pieces(frame) / max(frame.size))
    return max(1, round(frame.width * scale)), max(1, round(frame.height * scale))


def _sampled(frame: Image.Image) -> Image.Image:
    """Shrinks first, since any conversion would copy the frame at full size."""
    small = frame.resize(fitted(frame, 2 * VIEW_SIDE), Image.Resampling.NEAREST)
    if small.mode.startswith(("I", "F")):  # Pillow would clip deep grey to white, or round it to black
        # Levels go by their rank, so that neither an odd scale nor a few glaring pixels can hide the rest.
        levels, ranks = np.unique(np.asarray(small), return_inverse=True)
        small = Image.fromarray((ranks * 255 // max(1, len(levels) - 1)).astype(np.uint8))
    mode = "RGBA" if small.has_transparency_data else "RGB"
    return small if small.mode == mode else small.convert(mode)


def _most_different(frames: Iterable[Image.Image]) -> list[Image.Image]:
    """Unlike frames taken at even steps, these include a scene that is on show only once."""
    kept: list[Image.Image] = []
    sketches: list[NDArray[np.int16]] = []
    for frame in frames:
        kept.append(frame)
        if len(kept) > MAX_FRAMES:
            small = (each.resize((16, 16), Image.Resampling.NEAREST) for each in kept[len(sketches) :])
            sketches += (np.asarray(each.convert("RGBA"), np.int16) for each in small)
            pairs = np.array(list(combinations(range(len(kept)), 2)))
            earlier, later = np.stack(sketches)[pairs.T]
            repeat = pairs[np.abs(earlier - later).sum(axis=(1, 2, 3)).argmin(), 1]
            del kept[repeat], sketches[repeat]
    return kept


def _upright(frame: Image.Image) -> Image.Image:
    with suppress(Exception):  # browsers ignore damaged EXIF, on which ImageOps.exif_transpose raises
        if (orientation := frame.getexif().get(ExifTags.Base.Orientation)) in UPRIGHT:
            return frame.transpose(UPRIGHT[orientation])
    return frame


def _on_backgrounds(frame: Image.Image) -> list[Image.Image]:
    """A picture drawn in its transparency alone may show only on a dark page."""
    if frame.mode == "RGB":
        return [frame]
    translucent = sum(frame.getchannel("A").histogram()[1:255]) / (frame.width * frame.height)
    return [
        Image.alpha_composite(Image.new("RGBA", frame.size, colour), frame).convert("RGB")
        for colour in (["white", "black"] if translucent > TRANSLUCENT_SHARE else ["white"])
    ]
