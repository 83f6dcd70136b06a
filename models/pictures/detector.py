"""NudeNet's detector. Its weights are read from the installed package, whose code is never imported.

It looks in three ways: quickly, for any sign of a torso; fully, in eight bits; and exactly as its own
package does, to settle whatever the full look suspects. So nothing is blocked on rounded figures.
"""

import ast
import contextlib
import functools
import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import cv2
import numpy as np

from poesia.core.errors import PoesiaError
from poesia.models.pictures import Pixels
from poesia.models.pictures.network import Network, Tensor

SIDE, QUICK_SIDE = 320, 224
STRIDE = 32  # the network takes any height and width that are multiples of this
SUSPECT = 0.3
# Not faces, feet, armpits, bellies, a man's chest or anything covered: sport and beaches are full of them.
EXPLICIT = (
    "ANUS_EXPOSED",
    "BUTTOCKS_EXPOSED",
    "FEMALE_BREAST_EXPOSED",
    "FEMALE_GENITALIA_EXPOSED",
    "MALE_GENITALIA_EXPOSED",
)

type Confidences = dict[str, float]  # for each class, the best anywhere in the picture


class Detector:
    name = "NudeNet"

    def __init__(self) -> None:
        self.exact, self.fast = _rewritten(
            Path(str(distribution("nudenet").locate_file("nudenet/320n.onnx")))
        )
        self.version = self.exact.digest  # rounding may differ between machines that share a cache
        names = self.exact.session.get_modelmeta().custom_metadata_map["names"]
        self.classes: list[str] = [name for _, name in sorted(ast.literal_eval(names).items())]

    def probability(self, pixels: Pixels, *, quick: bool = False) -> float:
        confidence = explicit(self.estimates(pixels, QUICK_SIDE if quick else SIDE))
        return as_probability(confidence if confidence < SUSPECT else explicit(self.confidences(pixels)))

    def glance(self, pixels: Pixels) -> float:
        """The quick look: its confidence in any part of a torso, covered or not."""
        return torso(self.estimates(pixels, QUICK_SIDE))

    def confidences(self, pixels: Pixels) -> Confidences:
        """As NudeNet's own package gives them."""
        return self._named(self.exact.run(prepare(pixels)))

    def estimates(self, pixels: Pixels, side: int = SIDE) -> Confidences:
        return self._named(self.fast.run(_unpadded(pixels, side)))

    def _named(self, logits: Tensor) -> Confidences:
        return dict(zip(self.classes, (1 / (1 + np.exp(-logits))).tolist(), strict=True))


shared_detector = functools.cache(Detector)  # both picture filters use it


def explicit(confidences: Confidences) -> float:
    return max(confidences[name] for name in EXPLICIT)


def torso(confidences: Confidences) -> float:
    return max(value for name, value in confidences.items() if not name.startswith(("FACE", "FEET")))


def prepare(pixels: Pixels) -> Tensor:
    """What NudeNet's own package feeds the network: the top left of a black square, blue channel first."""
    side = max(pixels.shape[:2])
    return _planes(np.asarray(cv2.resize(_on_black(pixels, side, side), (SIDE, SIDE)), np.uint8))


def _unpadded(pixels: Pixels, side: int) -> Tensor:
    """Without the rest of the square. Thumbnails are enlarged: at their own size it loses many finds."""
    height, width = (max(1, round(length * side / max(pixels.shape[:2]))) for length in pixels.shape[:2])
    while pixels.shape[0] > 2 * height and pixels.shape[1] > 2 * width:  # or fine patterns would alias
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5), np.uint8)
    fitted = np.asarray(cv2.resize(pixels, (width, height)), np.uint8)
    return _planes(_on_black(fitted, height + -height % STRIDE, width + -width % STRIDE))


def _on_black(pixels: Pixels, height: int, width: int) -> Pixels:
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[: pixels.shape[0], : pixels.shape[1]] = pixels
    return canvas


def _planes(pixels: Pixels) -> Tensor:
    planes = np.array(cv2.split(pixels)[::-1], np.float32)
    planes *= 1 / 255
    return planes


def _rewritten(weights: Path) -> list[Network]:
    """The exact network and the fast one. They pass through memory, so nothing is left on disk."""
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(os.fdopen(os.memfd_create("network"))).fileno() for _ in range(2)]
        paths = [Path(f"/proc/self/fd/{file}") for file in files]
        command: list[str | Path] = [sys.executable, "-Pm", f"{__package__}.quantise", weights, *paths]
        if (done := subprocess.run(command, pass_fds=files, capture_output=True, text=True)).returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
            raise PoesiaError(f"Cannot prepare {weights}: {cause}")
        return [Network(path) for path in paths]


def as_probability(confidence: float) -> float:
    """A judgement, not a calibration, which would take explicit pictures.

    Even odds at 0.75, a clear detection. One in five at 0.6, below which false alarms grow common.
    """
    return confidence**2 / (confidence**2 + (3 * (1 - confidence)) ** 2)
