"""Temporary folders that are cleared away even after their process was killed."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A private folder, locked while in use. Unlocked ones of the same prefix are removed first."""
    for left in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError):
            # An empty folder may be one whose maker has yet to lock it.
            if left.lstat().st_uid == os.geteuid() and any(left.iterdir()):
                with _locked(left, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(left)
    with (
        tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as name,
        _locked(Path(name), fcntl.LOCK_EX),
    ):
        yield Path(name)


@contextlib.contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
