"""`/health` and `/metrics`, for monitors. They need no sign-in, so they name no pupil and no site."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

from flask import Blueprint, Response, jsonify
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.webadmin.services import current_client, services
from poesia.webadmin.staff import public

pages = Blueprint("monitoring", __name__)
LEAST_FREE = 64 * 2**20
METRICS = {
    "poesia_verdicts_total": ("counter", "Documents judged, and addresses refused."),
    "poesia_stage_seconds": ("summary", "Time in the workers, their queue included."),
    "poesia_cache_hits_total": ("counter", "Stages answered from a cache."),
    "poesia_scorings_total": ("counter", "Documents that the light filters read."),
    "poesia_queue_depth": ("gauge", "Places taken by jobs that run or wait."),
    "poesia_list_age_seconds": ("gauge", "Time since the stalest category list was updated."),
    "poesia_rules_stale": ("gauge", "1 while the database is out of reach."),
}


@pages.get("/health")
@public
def health() -> ResponseReturnValue:
    gate = services().gate
    checks = {
        "filters": services().wait_for(gate.engine.is_working(current_client().name)),
        "database": not gate.school.is_stale,
        "disk": _has_room(gate.engine.settings.data_dir),
    }
    return jsonify(checks), 200 if all(checks.values()) else 503


@pages.get("/metrics")
@public
def metrics() -> Response:
    gate = services().gate
    figures = gate.engine.metrics.totals() | {"poesia_rules_stale": gate.school.is_stale}
    with contextlib.suppress(PoesiaError, ValueError):  # damaged lists, or none
        oldest = min(
            source.updated for source in services().lists.current().sources.values() if source.updated
        )
        figures["poesia_list_age_seconds"] = time.time() - oldest
    lines = []
    for name, (kind, meaning) in METRICS.items():
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
        lines += [
            f"{series} {value:.15g}" for series, value in sorted(figures.items()) if series.startswith(name)
        ]
    return Response("\n".join([*lines, ""]), content_type="text/plain; version=0.0.4; charset=utf-8")


def _has_room(folder: Path) -> bool:
    """The trial write finds what free space does not show: a quota, or a disk that has become read-only."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(4096))
        return shutil.disk_usage(folder).free >= LEAST_FREE
    except OSError:
        return False
