"""How often what is typed raises a concern: `python benchmarks/typed.py FILE.jsonl[.gz]`.

Each line has `text`, `lang` and `kind`. Only counts are printed.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from poesia.core.settings import Settings
from poesia.decision.concern import concern_of, is_urgent
from poesia.filters.concern import Concern
from poesia.filters.document import Document
from poesia.training.evaluation.samples import text_sample
from poesia.training.text.corpus import read_json_lines


def main(file: Path) -> None:
    concern = Concern(Settings())
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in read_json_lines(file, {"text", "lang", "kind"}):
        report = concern.report(Document(text_sample(row["text"], row["kind"], row["lang"]).content))
        for language in (row["lang"], "all"):
            counts[row["kind"], language].update(
                rows=1, noticed=bool(concern_of(report)), urgent=is_urgent(report)
            )
    for (kind, language), count in sorted(counts.items()):
        rows, noticed, urgent = (int(count[name]) for name in ("rows", "noticed", "urgent"))
        print(f"{kind} {language}: {noticed} of {rows} ({noticed / rows:.1%}), {urgent} urgent")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
