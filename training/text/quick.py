"""Teaches the quick encoder, from nothing but its tokens' vectors, what the heavy one answers."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from poesia.core.languages import SUPPORTED
from poesia.filters.text.disguises import Unmasker
from poesia.models.text.heavy import HEAVY_FILE, QUICK_FILE, HeavyModel
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import Floats, LightModel
from poesia.training.text.corpus import Split
from poesia.training.text.distilling import STUDENT, Recipe, fit, misfit
from poesia.training.text.encoder import Encoder, export, imported, untrained
from poesia.training.text.examples import Example
from poesia.training.text.light import light_batches, light_logits
from poesia.training.text.mixture import with_further_text
from poesia.training.text.packing import Passages
from poesia.training.text.work import in_chunks

QUICK, WIDTH = Recipe("the quick encoder", 2, 1.2e-3, 2.2, 3000), 128
UNSURE, UNSURE_WITHIN = -1.5, 2.2  # logits around which it must be right
OF_ALL, OF_UNSURE, OF_OTHER_LANGUAGES = 0.12, 0.7, 0.7  # the shares of the passages that it is taught on


def train_quick(examples: Sequence[Example], lexicon: Lexicon, folder: Path, seed: int) -> None:
    """From the light and heavy models in `folder`."""
    chance = np.random.default_rng(seed)
    torch.manual_seed(seed)
    known = [each for each in with_further_text(examples, folder, seed) if each.split is Split.TRAINING]
    worst = light_logits(LightModel.load(folder), light_batches(known, lexicon, seed)).max(axis=1)
    shares = np.maximum(
        OF_ALL + OF_UNSURE * np.exp(-(((worst - UNSURE) / UNSURE_WITHIN) ** 2)),
        [OF_OTHER_LANGUAGES * (each.language not in SUPPORTED) for each in known],
    )
    texts = [known[number].text for number in np.flatnonzero(chance.random(len(known)) < shares)]
    tokens, logits = zip(
        *chain(*in_chunks(partial(answers, lexicon, folder, HEAVY_FILE), texts)), strict=True
    )
    wanted = torch.from_numpy(np.array(logits))
    model, targets = _narrowed(imported(folder / HEAVY_FILE, STUDENT.layers), wanted), _soft(wanted).sigmoid()
    passes = np.concatenate([chance.permutation(len(texts)) for _ in range(int(QUICK.passes) + 1)])
    order = passes[: round(QUICK.passes * len(texts))]
    fit(model, QUICK, Passages(tokens), order, lambda numbers, its, _: misfit(targets[numbers], _soft(its)))
    export(model, folder / QUICK_FILE)


def answers(
    lexicon: Lexicon, folder: Path, file: str, texts: Sequence[str]
) -> list[tuple[list[int], Floats]]:
    """Each text's tokens, and the logits that the encoder in this file gives it."""
    model, plain_text = HeavyModel(folder, lexicon, file), Unmasker(lexicon).plain_text
    tokenised = (model.encoding.tokens(plain_text(text)) for text in texts)
    return [(tokens, model.logits(tuple(tokens))) for tokens in tokenised]


def _narrowed(heavy: Encoder, logits: Tensor) -> Encoder:
    """Its tokens start as the principal components of the heavy one's, and its layers as changing little."""
    words = functional.layer_norm(heavy.words.weight.data, heavy.places.shape[1:])
    words -= words.mean(dim=0)
    words = words @ torch.linalg.svd(words, full_matrices=False).Vh[:WIDTH].T
    model = Encoder(untrained(0.1 * words / words.std(), QUICK.layers), QUICK.layers)
    for last in chain.from_iterable((layer.gather, layer.narrow) for layer in model.layers):
        last.weight.data *= 0.2
        last.bias.data *= 0
    model.head.bias.data = logits.clip(-7, 7).mean(dim=0)
    model.words.requires_grad_()
    return model


def _soft(logits: Tensor) -> Tensor:
    """As probabilities, all that is fairly harmless would look alike."""
    return (logits - UNSURE) / 2
