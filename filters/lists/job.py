"""One update of a list, in a process of its own, which gives its memory back.

It reads a `Job` from standard input, and writes an `Outcome`.
"""

import signal
import sys
from dataclasses import dataclass

import msgspec

from poesia.core.errors import PoesiaError
from poesia.core.settings_sources import load_settings
from poesia.filters.lists.source import Source
from poesia.filters.lists.updating import update


@dataclass(frozen=True)
class Job:
    source: Source
    wanted: frozenset[str]
    force: bool = False
    uploaded: bytes | None = None


@dataclass(frozen=True)
class Outcome:
    error: str = ""
    skipped_lines: int = 0


def run(job: Job) -> Outcome:
    try:
        parsed = update(load_settings({}), job.source, job.wanted, job.force, job.uploaded)
    except PoesiaError as error:
        return Outcome(str(error))
    return Outcome(skipped_lines=parsed.junk_count)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that downloads are removed
    sys.stdout.buffer.write(msgspec.json.encode(run(msgspec.json.decode(sys.stdin.buffer.read(), type=Job))))
