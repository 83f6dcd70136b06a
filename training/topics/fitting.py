"""From examples and their vectors to each topic's score, by our method and by two baselines."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.metrics import log_loss

from poesia.models.topics.classifier import nearness
from poesia.models.topics.encoder import Vectors, unit
from poesia.models.topics.taxonomy import SECOND_LEVEL, TOP_LEVEL
from poesia.training.topics.corpus import SEEDS, Example

LANDMARKS = 2500
BALANCE = 0.4  # 0 weighs each example alike, and 1 each topic of each source in each language
FEW = 30  # examples; a rarer topic gains no further weight
SEED_WEIGHT = 2  # they are few, and all that there is of some topics in some languages
NEIGHBOURS = 40


def answers(examples: Sequence[Example]) -> Vectors:
    return np.array([[example.topic == topic for topic in TOP_LEVEL] for example in examples], np.float32)


def importance(examples: Sequence[Example]) -> Vectors:
    kinds = [(example.source, example.language, example.topic) for example in examples]
    sizes = Counter(kinds)
    weights = np.array([max(sizes[kind], FEW) for kind in kinds], np.float32) ** -BALANCE
    weights[[each.source == SEEDS for each in examples]] *= SEED_WEIGHT
    return weights / np.float32(weights.mean())


def kernel_ridge(examples: Sequence[Example], meanings: Vectors, seed: int) -> tuple[Vectors, Vectors]:
    """Landmarks, and their weights. Nyström's method: a sample of the examples stands for them all."""
    weights = importance(examples)
    chosen = np.random.default_rng(seed).choice(len(examples), LANDMARKS, False, weights / weights.sum())
    landmarks = meanings[chosen].astype(np.float16).astype(np.float32)  # as they are shipped
    scale = np.sqrt(weights)[:, None]
    features = nearness(meanings, landmarks) * scale
    penalty = nearness(landmarks, landmarks) + 0.02 * np.eye(LANDMARKS)
    solved = np.linalg.solve(features.T @ features + penalty, features.T @ (answers(examples) * scale))
    return landmarks, solved.astype(np.float32)


def sharpness(examples: Sequence[Example], scores: Vectors) -> float:
    """The factor that makes the softmax of these scores the truest probabilities."""
    truth = answers(examples)
    best = minimize_scalar(lambda factor: log_loss(truth, softmax(factor * scores, axis=1)), bounds=(1, 30))
    return float(best.x)


def subtopic_centroids(examples: Sequence[Example], meanings: Vectors) -> Vectors:
    members = np.array([[each.subtopic == topic for each in examples] for topic in SECOND_LEVEL], np.float32)
    # Definitions share a style that news lacks, and it would favour the subtopics with most of them.
    return unit(members @ (meanings - meanings[members.any(axis=0)].mean(axis=0)))


def rocchio(examples: Sequence[Example], meanings: Vectors, asked: Vectors) -> Vectors:
    scores: Vectors = asked @ unit((answers(examples).T * importance(examples)) @ meanings).T
    return scores


def weighted_neighbours(examples: Sequence[Example], meanings: Vectors, asked: Vectors) -> Vectors:
    likeness = asked @ meanings.T
    likeness[likeness < np.partition(likeness, -NEIGHBOURS)[:, [-NEIGHBOURS]]] = 0
    scores: Vectors = (likeness * importance(examples)) @ answers(examples)
    return scores
