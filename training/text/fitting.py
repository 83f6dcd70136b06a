"""Fits the light and heavy models to all the sources, and again with each source left out.

The models that never saw a source score it, and those scores alone calibrate the ones that ship. Sources are
dealt into a few folds, so that each is left out once, at a bearable cost.
"""

import multiprocessing
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from poesia.core.errors import PoesiaError
from poesia.models.text.heavy import HEAVY_FILE
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import LIGHT_FILE, Floats
from poesia.training.text.corpus import Split
from poesia.training.text.examples import PLAIN, TRICKY, Example, fingerprint
from poesia.training.text.light import light_batches, light_logits, train_light
from poesia.training.text.mixture import distinct, draws, label_table, with_further_text
from poesia.training.text.sources import source_named

FOLDS = 4
FOLD_EFFORT = 0.3  # of the passes that the shipped encoder gets
SCORED_A_SOURCE = 9000  # passages
STEP = 1 / 8  # of a saved logit


class Scores(NamedTuple):
    """A passage's logits, from models that never saw its source."""

    light: Floats
    heavy: Floats  # empty without an encoder


def fit_models(examples: Sequence[Example], lexicon: Lexicon, work: Path, encoder: bool, seed: int) -> None:
    """Leaves the models and each fold's scores in `work`, and makes only what is not there."""
    if not (jobs := [fold for fold in (None, *range(FOLDS)) if not _result(work, fold).exists()]):
        return
    fitter = Fitter(examples, lexicon, work, encoder, seed)
    if not fitter.on_gpu:
        for fold in jobs:
            fitter.fit(fold)
        return
    # One small model cannot keep a GPU busy.
    processes = [multiprocessing.get_context("fork").Process(target=fitter.fit, args=[fold]) for fold in jobs]
    for step in ("start", "join"):
        for process in processes:
            getattr(process, step)()
    if any(process.exitcode for process in processes):
        raise PoesiaError("Training failed, as printed above")


def unseen_scores(work: Path) -> dict[str, Scores]:
    """By the fingerprint of the passage."""
    scores: dict[str, Scores] = {}
    for fold in range(FOLDS):
        with np.load(_result(work, fold)) as saved:
            logits = (saved[name] * np.float32(STEP) for name in Scores._fields)
            scores |= dict(zip(saved["passages"].astype(str).tolist(), map(Scores, *logits), strict=True))
    return scores


def folds_of(examples: Iterable[Example]) -> dict[str, int]:
    """By source. Sources of one kind of harm go to different folds, so that every fold can learn it."""
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    sources = {}
    for example in examples:
        if example.row >= 0:
            sources[example.source] = family = source_named(example.source).family or example.source
            kinds[family][example.kind] += 1
    totals, held = sum(kinds.values(), Counter[str]()), [Counter[str]() for _ in range(FOLDS)]
    shares = {family: {kind: n / totals[kind] for kind, n in its.items()} for family, its in kinds.items()}
    folds = {}
    for family in sorted(shares, key=lambda family: -max(shares[family].values())):
        clashes = [
            sum(fold[kind] / totals[kind] * share for kind, share in shares[family].items()) for fold in held
        ]
        folds[family] = clashes.index(min(clashes))
        held[folds[family]] += kinds[family]
    return {source: folds[family] for source, family in sources.items()}


class Fitter:
    def __init__(
        self, examples: Sequence[Example], lexicon: Lexicon, work: Path, encoder: bool, seed: int
    ) -> None:
        self._work, self._seed, self._distiller, self.on_gpu = work, seed, None, False
        folds, scored = folds_of(examples), _scored_texts(examples)
        if encoder:
            try:
                from poesia.training.text.distilling import Distiller, choose_tokens, has_gpu
            except ImportError as error:
                raise PoesiaError(f"{error}: install the `train` extra, or use --heavy keep") from error
            choose_tokens([example.text for example in examples], work)
        taught = with_further_text(examples, work, seed) if encoder else distinct(examples)
        self._texts = [example.text for example in taught]
        if encoder:
            self._distiller, self.on_gpu = Distiller(self._texts, lexicon, work), has_gpu()
        self._labels, self._draws = label_table(taught), draws(taught)
        self._batches = light_batches(taught, lexicon, seed)
        self._folds = np.array([folds.get(example.source, -1) for example in taught])
        self._is_trained_on = np.array([example.split is Split.TRAINING for example in taught])
        self._is_scored = np.array([text in scored for text in self._texts])

    def fit(self, fold: int | None) -> None:
        """Without the sources of this fold, which it then scores. With no fold, the models that ship."""
        is_left_out = self._folds == fold
        is_used, scored = self._is_trained_on & ~is_left_out, np.flatnonzero(is_left_out & self._is_scored)
        targets, weights = self._labels, self._draws * is_used
        heavy = np.zeros((len(scored), 0), np.float32)
        if self._distiller:
            from poesia.training.text.encoder import export

            effort = 1 if fold is None else FOLD_EFFORT
            student, (targets, weights) = self._distiller.teach(
                self._labels, self._draws, np.flatnonzero(is_used), effort, self._seed
            )
            if fold is None:
                export(student, self._work / HEAVY_FILE)
            elif len(scored):
                heavy = self._distiller.logits(student, scored)
        light = train_light(self._batches, targets, weights)
        if fold is None:
            light.save(self._work)
        else:
            np.savez_compressed(
                _result(self._work, fold),
                passages=np.array([fingerprint(self._texts[number]) for number in scored], bytes),
                light=_in_steps(light_logits(light, self._batches)[scored]),
                heavy=_in_steps(heavy),
            )


def _result(work: Path, fold: int | None) -> Path:
    return work / (LIGHT_FILE if fold is None else f"fold-{fold}.npz")


def _in_steps(logits: Floats) -> NDArray[np.int8]:
    return np.clip(np.round(logits / STEP), -127, 127).astype(np.int8)


def _scored_texts(examples: Sequence[Example]) -> set[str]:
    """The passages of a sample of each source's rows, in which harmful rows are as many as there are."""
    natural = [example for example in examples if example.row >= 0]
    harmful = {example.row for example in natural if example.kind not in (PLAIN, TRICKY)}
    sizes = Counter((example.source, example.row in harmful) for example in natural)
    return {
        each.text
        for each in natural
        if zlib.crc32(b"%d" % each.row) / 2**32 < SCORED_A_SOURCE / sizes[each.source, each.row in harmful]
    }
