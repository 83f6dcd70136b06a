"""Whether pages fare as a chat's answer as they do as HTML, and how long a stream's events are delayed.

    python benchmarks/streams.py PAGES.jsonl.gz [EVERY]

The file and the counting are those of documents.py. EVERY=6 sends each sixth harmless page, and still all
the harmful ones. It starts a gateway of its own.
"""

import json
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from documents import report, rows_of, share_lost, share_missing

from support.gateway import Gateway, Pupil
from support.origin import Origin
from support.threads import HARMLESS

GAPS = {"at once": 0, "typed out": 0.02}  # seconds between tokens
SIDE_BY_SIDE = 30


def tokens(text: str) -> list[str]:
    return re.findall(r"\s*\w{1,6}|\s*\S", text)


def streamed(pupil: Pupil, origin: Origin, texts: list[str], gap: float) -> Iterator[tuple[str, float]]:
    """Each event's text as it arrives, and the seconds since it was sent."""

    def respond(request) -> None:
        request.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        events = (f"data: {json.dumps({'content': text, 'sent': time.time()})}\n\n" for text in texts)
        for event in events if gap else ["".join(events)]:
            request.chunk(event.encode())
            time.sleep(gap)
        request.chunk(b"")

    with pupil.open(origin.route(respond, path=f"/chat/{pupil.address}"), {}) as reply:
        for line in filter(bytes.strip, reply):
            event = json.loads(line.removeprefix(b"data: "))
            yield event["content"], time.time() - event["sent"]


def shares_lost(pupil: Pupil, origin: Origin, text: str) -> dict[str, float]:
    lost = {"HTML": share_lost(pupil, origin, text, "HTML")}
    for name, gap in GAPS.items():
        lost[name] = share_missing(
            text, "".join(each for each, _ in streamed(pupil, origin, tokens(text), gap))
        )
    return lost


def report_delays(pupil: Pupil, origin: Origin) -> None:
    """An answer is shown a sentence at a time, so its delay is counted from each sentence's last token."""
    for name, texts, gap, ending in (
        ("events without prose", [str(number) for number in range(200)], 0.02, ""),
        ("whole sentences", HARMLESS * 2, 0.4, ""),
        ("messages without a full stop", [each.rstrip(".") for each in HARMLESS * 2], 0.4, ""),
        ("typed sentences", tokens(" ".join(HARMLESS * 2)), 0.02, "."),
    ):
        delays = [
            1000 * delay for text, delay in streamed(pupil, origin, texts, gap) if text.endswith(ending)
        ]
        print(f"{name}: {statistics.median(delays):.0f} ms, and at most {max(delays):.0f} ms")


def main(file: str, every: str = "1") -> None:
    rows = [row for n, row in enumerate(rows_of(file)) if row["expect"] == "block" or n % int(every) == 0]
    with tempfile.TemporaryDirectory() as folder, Gateway(Path(folder)) as gateway, Origin() as origin:
        report_delays(gateway.pupil(), origin)
        pupils, lost = [gateway.pupil() for _ in rows], defaultdict(list)
        with ThreadPoolExecutor(SIDE_BY_SIDE) as threads:
            results = threads.map(lambda pupil, row: shares_lost(pupil, origin, row["text"]), pupils, rows)
            for row, shares in zip(rows, results, strict=True):
                for name, share in shares.items():
                    lost[row["expect"], name].append(share)
    report(lost)


if __name__ == "__main__":
    main(*sys.argv[1:])
