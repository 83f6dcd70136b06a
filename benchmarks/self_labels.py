"""How many collected labels are read as their rows say: `python benchmarks/self_labels.py LABELS.jsonl`."""

import json
import sys
from pathlib import Path
from typing import Any

from poesia.core.content import Content, Kind
from poesia.core.settings import Settings
from poesia.filters.document import Document
from poesia.filters.pics import Label, parse_pics
from poesia.filters.self_label import SelfLabel


def is_read_right(row: dict[str, Any]) -> bool:
    label, body, headers = row["label"], "", {}
    if row["form"].startswith("pics"):
        headers = {"pics-label": label}
        expected = [Label(each["service"], each["ratings"]) for each in row["parsed"]]
        if parse_pics(label.replace("&quot;", '"')) != expected:
            return False
    elif row["form"] == "rating-header":
        headers = {"rating": label.partition(": ")[2]}
    else:
        body = label.replace("<", "&lt;") if row["form"] == "prose" else label
    report = SelfLabel(Settings()).report(
        Document(Content(Kind.PAGE, "", "text/html", body.encode(), headers))
    )
    return (1 in report.scores.values()) == bool(row["declares_adult"])


if __name__ == "__main__":
    rows = list(map(json.loads, Path(sys.argv[1]).read_text().splitlines()))
    print(f"{sum(map(is_read_right, rows))} of {len(rows)}")
