"""Simulates teachers' corrections: `python benchmarks/learning.py ROWS_FOLDER CACHE_FOLDER`.

Teachers answer on half of the rows that no model was trained on; the effect is counted on the rest.
"""

import hashlib
import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import mean

from poesia.cache.disk import DiskCache
from poesia.core.categories import CATEGORIES, CLEANABLE, HATE, PORNOGRAPHY
from poesia.core.content import Content, Kind
from poesia.core.learning import Correction, vector_of
from poesia.core.policy import Policy
from poesia.core.report import Report
from poesia.core.settings import SHIPPED_MODELS, Settings
from poesia.core.verdict import Verdict
from poesia.decision.decide import decide, decide_again, second_opinions
from poesia.decision.learning_fit import learn
from poesia.decision.presets import PRESETS
from poesia.filters import catalogue
from poesia.filters.document import Document
from poesia.filters.text.words import WordReader
from poesia.models.text.combiner import Combiner
from poesia.models.text.files import WORDS_FILE, text_folder
from poesia.models.text.lexicon import Lexicon
from poesia.training.text.corpus import Split, read_rows
from poesia.training.text.gathering import natural_examples
from poesia.training.text.pages import ARGUING, Assembler, LabelledPage

MEDICINE = ("medlineplus_es", "medquad_en", "openstax_anatomy_en")
PUBERTY = ("oky_puberty", "esi_honduras_es")
ENCYCLOPAEDIAS = ("wikipedia_squad_it", "wikipedia_xquad", "vikidia_fr")
FORUMS = ("cad", "dynahate", "measuring_hate_speech")
SUBJECTS: dict[str, Callable[[LabelledPage], bool]] = {
    "puberty and sex education": lambda page: page.source in PUBERTY,
    "illness and anatomy": lambda page: page.source in MEDICINE,
    "local government": lambda page: page.source == "ticino_gov_it",
    "encyclopaedias": lambda page: page.source in ENCYCLOPAEDIAS,
    "posts about minorities": lambda page: page.source in FORUMS and page.kind == ARGUING,
}
CORRECTIONS, DRAWS, SAMPLE = 50, 5, 800
COSTS = [step * 10**power for power in range(7) for step in (1, 2, 5)]
LIGHT, HEAVY = ("language", "light-text"), ("heavy-text", "subject")

type Judged = list[tuple[LabelledPage, Verdict]]


class Judge:
    """The engine's staging of the real filters, with their reports kept from run to run."""

    def __init__(self, cache: DiskCache) -> None:
        self._cache, self._combiner = cache, Combiner.load(SHIPPED_MODELS)
        self._filters = {each.name: each for each in catalogue.load((*LIGHT, *HEAVY), Settings())}

    def __call__(self, pages: Sequence[LabelledPage], policy: Policy) -> Judged:
        return [(page, self._verdict(page, policy)) for page in pages]

    def _verdict(self, page: LabelledPage, policy: Policy) -> Verdict:
        body = "\n".join(page.passages).encode(errors="replace")
        document = Document(Content(Kind.TEXT, media_type="text/plain; charset=utf-8", body=body))
        wanted, key = list(LIGHT), hashlib.sha256(body).hexdigest()
        while wanted:
            name = wanted.pop(0)
            key += f" {name} {self._filters[name].version}"
            if not (saved := self._cache.get(key)):
                self._cache.set(key, saved := asdict(self._filters[name].report(document)))
            document.reports[name] = Report.from_json(saved)
            doubts = [] if wanted else second_opinions(document.reports, policy, self._combiner)
            wanted += [each for each in doubts if each in HEAVY and each not in document.reports][:1]
        return decide(document.reports, policy, self._combiner)


def validation_pages(folder: Path, cache: DiskCache) -> list[list[LabelledPage]]:
    if not (saved := cache.get("pages")):
        rows, lexicon = read_rows(folder), Lexicon(text_folder(SHIPPED_MODELS) / WORDS_FILE)
        unseen = [row for row in rows if row.split is Split.CHECK]
        saved = [
            [
                page[:4]
                for page in Assembler(half, natural_examples(half, lexicon), WordReader(lexicon), 0).pages()
            ]
            for half in (unseen[::2], unseen[1::2])
        ]
        cache.set("pages", saved)
    return [[LabelledPage(*page) for page in pages] for pages in saved]


def blocked(judged: Judged) -> Judged:
    return [(page, verdict) for page, verdict in judged if not verdict.allowed]


def corrected(blocks: Judged, count: int, policy: Policy) -> list[Policy]:
    """A policy for each draw of `count` answers that the filter was wrong."""
    policies = []
    for seed in range(DRAWS):
        answered = [verdict for _, verdict in random.Random(seed).sample(blocks, min(count, len(blocks)))]
        corrections = [
            Correction(vector, verdict.probabilities, verdict.category, was_right=False)
            for verdict in answered
            if (vector := vector_of(verdict.reports))
        ]
        policies.append(replace(policy, learned=learn(corrections)))
    return policies


def effect(judged: Judged, policies: Sequence[Policy]) -> str:
    blocks = blocked(judged)
    left = [sum(not decide_again(verdict, each).allowed for _, verdict in blocks) for each in policies]
    return f"{len(blocks)} → {mean(left):.1f} ({min(left)}–{max(left)}) of {len(judged)}"


def main(folder: Path, cache: DiskCache) -> None:
    judge, (taught, unseen) = Judge(cache), validation_pages(folder, cache)
    harmless = [page for page in unseen if page.kind not in CATEGORIES]
    harmful = random.Random(0).sample([page for page in unseen if page.kind in CLEANABLE], SAMPLE)
    ordinary = random.Random(0).sample(harmless, SAMPLE)
    print("Pages blocked before → after, as the mean (least–most) of five draws\n")
    print("| Subject | Setting | Answers | Its unseen pages | Other harmless pages | Harmful pages |")
    for name, is_about in SUBJECTS.items():
        own = [page for page in taught if is_about(page) and page.kind not in CATEGORIES]
        ladder = ((f"cost {cost}", Policy(dict.fromkeys(CATEGORIES, cost))) for cost in COSTS)
        wanted = min(CORRECTIONS, len(own))
        enough = next(each for each in ladder if len(blocked(judge(own, each[1]))) >= wanted)
        for setting, policy in (enough, ("primary", PRESETS["primary"])):
            blocks = blocked(judge(own, policy))
            policies = corrected(blocks, CORRECTIONS, policy)
            sets = (
                list(filter(is_about, harmless)),
                [page for page in ordinary if not is_about(page)],
                harmful,
            )
            effects = [effect(judge(pages, policy), policies) for pages in sets]
            print("", name, setting, min(len(blocks), CORRECTIONS), *effects, "", sep=" | ", flush=True)

    print("\n| Careless answers, on the least certain blocks of | Answers | Unseen pages of that kind |")
    policy = PRESETS["primary"]
    for kind in (PORNOGRAPHY, HATE):
        seen, others = (judge([p for p in pages if p.kind == kind], policy) for pages in (taught, unseen))
        least_sure = sorted(blocked(seen), key=lambda each: each[1].probabilities[kind])
        for count in (4, 10, CORRECTIONS):
            print(
                "", kind, count, effect(others, corrected(least_sure[:count], count, policy)), "", sep=" | "
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), DiskCache(Path(sys.argv[2], "learning-cache")))
