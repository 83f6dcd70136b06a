"""Teaches the present models some further sentences, in minutes and without a GPU.

The sentences are mixed with a sample of the other examples, on which the models are held to their own
answers. So little else changes, and the calibration stands.
"""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit

from poesia.models.text.heavy import HEAVY_FILE, QUICK_FILE
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import Floats, LightModel
from poesia.training.text.distilling import STUDENT, Recipe, fit, misfit
from poesia.training.text.encoder import export, imported
from poesia.training.text.examples import Example
from poesia.training.text.light import light_batches, light_logits, train_light
from poesia.training.text.mixture import label_table
from poesia.training.text.packing import Passages
from poesia.training.text.quick import QUICK, answers

PASSES = 2
RECIPES = {
    HEAVY_FILE: Recipe("the present encoder", STUDENT.layers, 7e-5, PASSES, 1500),
    QUICK_FILE: Recipe("the present quick encoder", QUICK.layers, 3e-4, PASSES, 1500),
}
HELD, HELD_LIGHTLY = 6000, 60_000  # examples, for each model
DROPPED = 0.12  # of a sentence's words, so that it is not merely learned by heart
SUREST = 0.97  # a label counts for no more


def extend(
    new: Sequence[Example], others: Sequence[Example], lexicon: Lexicon, folder: Path, seed: int
) -> None:
    """`others` are in random order."""
    chance = random.Random(seed)
    torch.manual_seed(seed)
    new = [_thinned(example, chance) if again else example for again in range(PASSES) for example in new]
    _extend_light(new, others[:HELD_LIGHTLY], lexicon, folder, seed)
    for file in RECIPES:
        if (folder / file).exists():
            _extend_encoder(new, others[:HELD], lexicon, folder / file, seed)


def _extend_encoder(
    new: Sequence[Example], others: Sequence[Example], lexicon: Lexicon, file: Path, seed: int
) -> None:
    texts, recipe = [example.text for example in (*new, *others)], RECIPES[file.name]
    tokens, logits = zip(*answers(lexicon, file.parent, file.name, texts), strict=True)
    targets = torch.from_numpy(np.vstack([label_table(new) * SUREST, expit(logits[len(new) :])]))
    model = imported(file, recipe.layers)
    for frozen in (model.places, model.norm, model.layers[: recipe.layers // 3]):
        frozen.requires_grad_(False)
    order = np.random.default_rng(seed).permutation(len(tokens))
    fit(model, recipe, Passages(tokens), order, lambda numbers, its, _: misfit(targets[numbers], its))
    export(model, file)


def _extend_light(
    new: Sequence[Example], others: Sequence[Example], lexicon: Lexicon, folder: Path, seed: int
) -> None:
    model, batches = LightModel.load(folder), light_batches([*new, *others], lexicon, seed)
    targets: Floats = expit(light_logits(model, batches))
    targets[: len(new)] = label_table(new)[:, : targets.shape[1]] * SUREST
    train_light(batches, targets, np.ones(len(targets), np.float32), model).save(folder)


def _thinned(example: Example, chance: random.Random) -> Example:
    words = example.text.split()
    kept = [word for word in words if len(words) < 8 or chance.random() > DROPPED]
    return example._replace(text=" ".join(kept))
