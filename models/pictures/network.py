"""An ONNX network with one input, run on the calling thread."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from poesia.models.pictures import Pixels

type Tensor = NDArray[np.float32]


class Network:
    def __init__(self, file: Path) -> None:
        with file.open("rb") as weights:
            self.digest = hashlib.file_digest(weights, "sha256").hexdigest()[:16]
        self.session = open_session(file)

    def run(self, picture: Tensor | Pixels) -> Tensor:
        """The first output, for a batch of one."""
        outputs = self.session.run(None, {self.session.get_inputs()[0].name: picture[np.newaxis]})
        return np.asarray(outputs[0][0], np.float32)


def open_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # threads do not survive a fork
    options.enable_cpu_mem_arena = False  # each worker would keep its own for good
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
