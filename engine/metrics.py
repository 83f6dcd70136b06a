"""Counts of what the engines have done. Each process leaves its own beside the workers' socket, where any
other can add them up."""

import contextlib
import json
import os
import time
from collections import defaultdict
from pathlib import Path

from poesia.core.verdict import Verdict

PUBLISH_SECONDS = 1
STALE_AFTER = 5  # a process that has ended keeps its counters, but no longer has a queue

type Series = dict[str, float]  # by name and labels, as Prometheus writes them


class Metrics:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.counters: Series = defaultdict(float)

    def count_verdict(self, verdict: Verdict) -> Verdict:
        self.counters[f'poesia_verdicts_total{{action="{verdict.action}",ground="{verdict.ground}"}}'] += 1
        return verdict

    def count_stage(self, stage: str, seconds: float) -> None:
        self.counters[f'poesia_stage_seconds_sum{{stage="{stage}"}}'] += seconds
        self.counters[f'poesia_stage_seconds_count{{stage="{stage}"}}'] += 1

    def publish(self, gauges: Series) -> None:
        draft = self._folder / f"{os.getpid()}.draft"
        with contextlib.suppress(OSError):  # a full disk must cost only the figures
            draft.write_text(json.dumps({"counters": self.counters, "gauges": gauges}))
            draft.replace(draft.with_suffix(".json"))

    def totals(self) -> Series:
        totals: Series = defaultdict(float)
        for file in self._folder.glob("*.json"):
            saved = json.loads(file.read_text())
            is_live = time.time() - file.stat().st_mtime < STALE_AFTER
            for series, value in (saved["counters"] | (saved["gauges"] if is_live else {})).items():
                totals[series] += value
        return totals
