"""A folder that keeps what the slow steps of training made, so that a run can go on from there."""

import gzip
import json
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

CHUNK = 12_000


def kept(file: Path, make: Callable[[], Any]) -> Any:
    """What `make` gave when it was first asked, as JSON."""
    if not file.exists():
        file.write_bytes(gzip.compress(json.dumps(make(), ensure_ascii=False).encode(errors="replace")))
    return json.loads(gzip.decompress(file.read_bytes()))


def in_chunks[Item, Made](work: Callable[[Sequence[Item]], Made], items: Sequence[Item]) -> list[Made]:
    """What `work` makes of each chunk of the items, on every core."""
    chunks = list(batched(items, CHUNK))
    made: list[Made] = Parallel(-1 if len(chunks) > 1 else 1)(delayed(work)(chunk) for chunk in chunks)
    return made
