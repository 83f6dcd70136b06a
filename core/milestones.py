"""Steps of the set-up that leave no other trace. Each is a dated, empty file in the data folder."""

import contextlib
from enum import StrEnum
from functools import cache
from pathlib import Path


class Milestone(StrEnum):
    DEVICE = ".first-device"
    CERTIFICATE = ".first-secure-page"
    BACKUP = ".last-backup"


def mark(data_dir: Path, milestone: Milestone) -> None:
    """A disk that cannot be written to costs only the tick on the checklist."""
    with contextlib.suppress(OSError):
        (data_dir / milestone).unlink(missing_ok=True)  # root's, if a backup was made with sudo
        (data_dir / milestone).touch(exist_ok=False)


@cache  # once in each process, since it is called for every request
def mark_device(data_dir: Path, is_decrypted: bool) -> None:
    mark(data_dir, Milestone.DEVICE)
    if is_decrypted:
        mark(data_dir, Milestone.CERTIFICATE)


def reached_at(data_dir: Path, milestone: Milestone) -> float:
    """0 if it has not been reached."""
    try:
        return (data_dir / milestone).stat().st_mtime
    except OSError:
        return 0
