"""Shows staff the digest that a reader would get now."""

import json
import logging
import subprocess
import sys
import threading
from dataclasses import asdict
from datetime import datetime

from flask import render_template

from poesia.core.settings_sources import as_variables
from poesia.engine.children import ONE_THREAD
from poesia.store.digest_issues import Item
from poesia.store.digest_readers import Reader
from poesia.store.digest_sources import Source
from poesia.webadmin.i18n import _
from poesia.webadmin.services import current_school, services

LONGEST_WAIT = 90
_turns = threading.Semaphore(2)  # each takes a model's memory, and one of the admin's few threads

log = logging.getLogger(__name__)


def preview_page(reader: Reader, sources: list[Source], template: str) -> tuple[str, int]:
    if not _turns.acquire(blocking=False):
        return render_template(
            template, reader=reader, error=_("Other previews are being made. Try again in a moment.")
        ), 503
    try:
        made = subprocess.run(
            [sys.executable, "-P", "-m", "poesia.digest.preview", str(services().gate.engine.workers)],
            input=json.dumps({"reader": asdict(reader), "sources": list(map(asdict, sources))}).encode(),
            env=as_variables(services().settings) | ONE_THREAD,
            capture_output=True,
            timeout=LONGEST_WAIT,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        reason = (error.stderr or b"").decode(errors="replace").strip().rpartition("\n")[2]
        log.warning("A digest's preview failed: %s", reason or error)
        if reason.startswith("ModuleNotFoundError"):
            return render_template("admin/no_digest.html", missing=reason.split("'")[1]), 501
        return render_template(
            template, reader=reader, error=_("The preview could not be made. Try again in a moment.")
        ), 503
    finally:
        _turns.release()
    answer, today = json.loads(made.stdout), datetime.now(current_school().time_zone).date().isoformat()
    items = [Item(**each) for each in answer["items"]]
    return render_template(template, reader=reader, items=items, problems=answer["problems"], day=today), 200
