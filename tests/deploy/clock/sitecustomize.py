"""Loaded into a gateway whose clock a test sets: it is ahead by the days in the file `clock`."""

import datetime
import runpy
import time
from pathlib import Path
from types import SimpleNamespace

runpy.run_path(str(Path(__file__).parents[2] / "support" / "rigged" / "sitecustomize.py"))

from mitmproxy import certs  # noqa: E402

true_time = time.time


class SetDatetime(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.datetime.fromtimestamp(time.time(), tz)


time.time = lambda: true_time() + 86_400 * int(Path("clock").read_text())
certs.datetime = SimpleNamespace(**vars(datetime) | {"datetime": SetDatetime})
