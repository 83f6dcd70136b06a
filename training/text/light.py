"""Fits the light model: a linear SVM on stems and word lists, plus token weights that cross languages."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import batched, compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from tqdm import tqdm

from poesia.core.errors import PoesiaError
from poesia.filters.text.disguises import WORD, Unmasker
from poesia.filters.text.word_memory import WordMemory
from poesia.models.text.files import OUTPUTS
from poesia.models.text.heavy import HEAVY_FILE, HeavyModel
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import (
    FIRST_LIST_ROW,
    FIRST_STEM_ROW,
    LIGHT_FILE,
    WORD_ROW,
    Features,
    LightModel,
    Weights,
    damping,
    presence,
)
from poesia.models.text.measures import probabilities
from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.training.text.corpus import Split
from poesia.training.text.examples import Example, Origin

STEMS_A_CATEGORY = 6000
MISS_COST = 2  # in false alarms
TOKEN_DIMENSIONS = 160
LEAST_ALARM = 0.005
START, END = 0, 2  # tokens

type Array = NDArray[np.float64]


def train_light(examples: Sequence[Example], lexicon: Lexicon, folder: Path, seed: int) -> None:
    """Fits to the training split and calibrates on the rest.

    Token weights need the heavy model: without one in `folder`, there are none.
    """
    plain_words = cache(Unmasker(lexicon).plain_words)
    texts = [
        [word for written in WORD.findall(each.text) for word in plain_words(written)] for each in examples
    ]
    labels = np.array([[each.labels.get(category, np.nan) for category in OUTPUTS] for each in examples])
    training = np.array([each.split is Split.TRAINING for each in examples])
    stems = _informative_stems(list(compress(texts, training)), labels[training], Features(lexicon, (), None))
    has_heavy = (folder / HEAVY_FILE).exists()
    features = Features(lexicon, stems, folder / TOKENIZER_FILE if has_heavy else None)
    counts = _counts(texts, features)
    damped = sparse.csr_array(
        sparse.diags_array(1 / damping(counts[:, [WORD_ROW]].toarray().ravel())) @ counts
    )
    lists = presence(counts[:, FIRST_LIST_ROW:FIRST_STEM_ROW].toarray())
    by_word = sparse.hstack([damped[:, FIRST_LIST_ROW : features.first_token_row], lists], format="csr")
    tokens = features.size - features.first_token_row
    meanings = _meanings(HeavyModel(folder, lexicon), tokens) if has_heavy else np.zeros((0, 1), np.float32)
    by_meaning = damped[:, features.first_token_row :] @ meanings

    fitted = [
        _fit(by_word, by_meaning, category, labels[:, number], training, seed)
        for number, category in enumerate(tqdm(OUTPUTS, "Light model", unit="category"))
    ]
    word_weights, meaning_weights, bias = (np.array(part, np.float32).T for part in zip(*fitted, strict=True))
    summed, present = np.split(word_weights, [-lists.shape[1]])
    rows = np.vstack([np.zeros((1, len(OUTPUTS))), summed, meanings @ meaning_weights])
    Weights(stems, rows, present, bias).save(folder / LIGHT_FILE)


def false_alarms(examples: Sequence[Example], lexicon: Lexicon, folder: Path) -> dict[str, float]:
    """How much the light model in `folder` suspects each harmless passage of a page."""
    model = LightModel(folder, lexicon)
    texts = [each.text for each in examples if each.origin is Origin.PAGE and not any(each.labels.values())]
    logits = model.read(WordMemory(lexicon, model.features).rows(texts)).logits
    return dict(zip(texts, (LEAST_ALARM + probabilities(logits.max(axis=1))).tolist(), strict=True))


def _informative_stems(texts: list[list[str]], labels: Array, features: Features) -> list[str]:
    stems = features.stems(set().union(*texts))
    vectoriser = CountVectorizer(
        analyzer=lambda words: {stem for word in words for stem in stems.get(word, ())}, min_df=2
    )
    held = vectoriser.fit_transform(texts)
    chosen: set[str] = set()
    for column in labels.T:
        best = np.argsort(-information_gain(held[column == 1], held[column == 0]), kind="stable")
        chosen.update(vectoriser.get_feature_names_out()[best[:STEMS_A_CATEGORY]])
    return sorted(chosen)


def information_gain(positives: sparse.csr_array, negatives: sparse.csr_array) -> Array:
    """How much each column's presence tells of the label, in nats."""
    sizes = np.array([[positives.shape[0]], [negatives.shape[0]]])
    present = np.vstack([np.ravel(positives.sum(axis=0)), np.ravel(negatives.sum(axis=0))])
    joint = np.stack([present, sizes - present]) / max(sizes.sum(), 1)
    independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    gain: Array = (xlogy(joint, joint) - xlogy(joint, independent)).sum(axis=(0, 1))
    return gain


def _counts(texts: list[list[str]], features: Features) -> sparse.csr_array:
    rows_of = features.rows(set().union(*texts)).__getitem__
    rows = [np.frombuffer(b"".join(map(rows_of, words)), np.intc) for words in texts]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.intc)
    counts = sparse.csr_array(
        (np.ones(starts[-1], np.float32), np.concatenate(rows), starts), (len(texts), features.size)
    )
    counts.sum_duplicates()
    return counts


def _meanings(model: HeavyModel, tokens: int) -> NDArray[np.float32]:
    """Each token alone through the encoder. Words of one meaning lie together, whatever their language."""
    batches = list(batched(range(tokens), 128))
    vectors = np.vstack(
        [
            model.meanings(np.array([[START, token, END] for token in batch]))
            for batch in tqdm(batches, "Tokens")
        ]
    )
    vectors -= np.median(vectors, axis=0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    reduced: NDArray[np.float32] = vectors @ axes[:, -TOKEN_DIMENSIONS:]
    return reduced / reduced.std() / 3


def _fit(
    by_word: sparse.csr_array,
    by_meaning: Array,
    category: str,
    labels: Array,
    training: NDArray[np.bool_],
    seed: int,
) -> tuple[Array, Array, float]:
    """Two models, then a regression that calibrates their sum. All three fold into one set of weights."""
    judged = ~np.isnan(labels)
    fitting, calibrating = judged & training, judged & ~training
    if any(len(Counter(labels[part])) < 2 for part in (calibrating, fitting)):
        raise PoesiaError(f"There are too few examples of {category}, or too few without it")
    svm = LinearSVC(C=0.3, class_weight={0: 1, 1: MISS_COST}, random_state=seed).fit(
        by_word[fitting], labels[fitting]
    )
    crossing = LogisticRegression(alpha=10, max_iter=300).fit(by_meaning[fitting], labels[fitting])
    margins = np.column_stack(
        [by_word[calibrating] @ svm.coef_[0], by_meaning[calibrating] @ crossing.coef_[0]]
    )
    both = LogisticRegression().fit(margins, labels[calibrating])
    return both.coef_[0, 0] * svm.coef_[0], both.coef_[0, 1] * crossing.coef_[0], both.intercept_[0]
