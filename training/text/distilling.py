"""Fine-tunes two pretrained teachers on the labels, then teaches a small encoder what they answer."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from poesia.filters.text.disguises import Unmasker
from poesia.models.text.heavy import Encoding
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.light import Floats
from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.training.text.encoder import MINI_LM, Encoder, pretrained
from poesia.training.text.packing import Numbers, Passages
from poesia.training.text.vocabulary import prune
from poesia.training.text.work import in_chunks, kept


class Recipe(NamedTuple):
    base: str
    layers: int
    rate: float
    passes: float
    batch: int  # tokens


# They share one vocabulary. XLM-R reads abuse better; MiniLM carries a subject better between languages.
TEACHERS = (
    Recipe("FacebookAI/xlm-roberta-base", 12, 6e-5, 2, 14_000),
    Recipe(MINI_LM, 12, 1.2e-4, 2, 18_000),
)
STUDENT = Recipe(MINI_LM, 6, 3e-4, 3.5, 32_000)
HEAD_HASTE, WORDS_HASTE = 8, 0.5  # of the rate: the head starts from nothing
WARM_UP = 0.06
LABEL_SHARE = 0.2  # of the student's target, where there is a label
VECTOR_WEIGHT = 0.5  # for matching MiniLM's vectors, which keep what it knows beyond the labels
VOCABULARY_SAMPLE = 4  # every so many texts choose the tokens

type Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # of a batch's numbers, logits and vectors


class Lesson(NamedTuple):
    """What the teachers answered, with a row for every passage. Those not asked about weigh nothing."""

    targets: Floats
    weights: Floats


def has_gpu() -> bool:
    return bool(torch.cuda.device_count())  # `is_available` would start CUDA, which no fork survives


class Distiller:
    def __init__(self, texts: Sequence[str], lexicon: Lexicon, work: Path) -> None:
        """Leaves the tokenizer in `work`."""
        self._kept_tokens = choose_tokens(texts, work)
        self._passages = Passages(
            list(chain.from_iterable(in_chunks(partial(_tokens, lexicon, work), texts)))
        )
        self._device = "cuda" if has_gpu() else "cpu"

    def teach(
        self, labels: Floats, draws: Floats, used: Numbers, effort: float, seed: int
    ) -> tuple[Encoder, Lesson]:
        """Learns from the passages numbered in `used` alone."""
        torch.manual_seed(seed)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan again for each new number of rows
        chance = np.random.default_rng(seed)
        asked = used[chance.random(len(used)) < effort * (1 + draws[used])]
        logits = np.zeros((len(asked), labels.shape[1]), np.float32)
        wanted = self._tensor(labels)
        for recipe in TEACHERS:
            teacher = self._encoder(recipe)
            order = _drawn(used, draws[used] * recipe.passes * effort, chance)
            fit(teacher, recipe, self._passages, order, lambda batch, its, _: misfit(wanted[batch], its))
            answers, vectors = self._answers(teacher, asked)
            logits += answers.cpu().numpy() / len(TEACHERS)
        lesson = _lesson(asked, expit(logits), labels, draws)
        targets, rows = self._tensor(lesson.targets), self._tensor(np.searchsorted(asked, range(len(labels))))

        def loss(numbers: Tensor, its_logits: Tensor, its_vectors: Tensor) -> Tensor:
            likeness = functional.cosine_similarity(its_vectors, vectors[rows[numbers]].float()).mean()
            return misfit(targets[numbers], its_logits) - VECTOR_WEIGHT * likeness

        student = self._encoder(STUDENT)
        student.words.requires_grad_()
        weights = lesson.weights[asked] * STUDENT.passes * effort * len(used) / lesson.weights.sum()
        fit(student, STUDENT, self._passages, _drawn(asked, weights, chance), loss)
        return student, lesson

    def logits(self, model: Encoder, numbers: Numbers) -> Floats:
        logits: Floats = self._answers(model, numbers)[0].cpu().numpy()
        return logits

    def _encoder(self, recipe: Recipe) -> Encoder:
        model: Encoder = Encoder(pretrained(recipe.base, self._kept_tokens), recipe.layers).to(self._device)
        return model

    def _tensor(self, array: Floats | Numbers) -> Tensor:
        return torch.from_numpy(array).to(self._device, non_blocking=True)

    def _answers(self, model: Encoder, numbers: Numbers) -> tuple[Tensor, Tensor]:
        model.eval()
        with torch.no_grad():
            runs = (
                _run(model, self._passages, batch) for batch in self._passages.batches(numbers, STUDENT.batch)
            )
            logits, vectors = zip(*((logits, vectors.half()) for logits, vectors in runs), strict=True)
        return torch.cat(logits), torch.cat(vectors)


def fit(model: Encoder, recipe: Recipe, passages: Passages, order: Numbers, loss: Loss) -> None:
    """On the passages numbered in `order`."""
    batches = passages.batches(order, recipe.batch)
    hastes = {"head": HEAD_HASTE, "words": WORDS_HASTE}
    groups: dict[float, list[Tensor]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            groups.setdefault(hastes.get(name.partition(".")[0], 1), []).append(parameter)
    rates = [{"params": group, "lr": haste * recipe.rate} for haste, group in groups.items()]
    optimiser = torch.optim.AdamW(rates, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP, len(batches) - step) / len(batches)
    )
    progress = tqdm(batches, f"{recipe.base}, {recipe.layers} layers", mininterval=10)
    for step, batch in enumerate(progress):
        error = loss(torch.from_numpy(batch).to(model.places.device), *_run(model, passages, batch))
        error.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 100 == 0:
            progress.set_postfix(loss=error.item(), refresh=False)


def _run(model: Encoder, passages: Passages, numbers: Numbers) -> tuple[Tensor, Tensor]:
    arrays = passages.packed(numbers)
    return model.packed(
        *(torch.from_numpy(each).to(model.places.device, non_blocking=True) for each in arrays)
    )


def choose_tokens(texts: Sequence[str], work: Path) -> list[int]:
    def choose() -> list[int]:
        original = Path(hf_hub_download(MINI_LM, TOKENIZER_FILE))
        return prune(original, map(str.lower, texts[::VOCABULARY_SAMPLE]), work / TOKENIZER_FILE)

    return list(kept(work / "tokens.json.gz", choose))


def _tokens(lexicon: Lexicon, folder: Path, texts: Sequence[str]) -> list[list[int]]:
    return list(map(Encoding(folder, lexicon).tokens, map(Unmasker(lexicon).plain_text, texts)))


def _drawn(numbers: Numbers, times: Floats, chance: np.random.Generator) -> Numbers:
    """Each number about so many times, shuffled."""
    return chance.permutation(np.repeat(numbers, (times + chance.random(len(times))).astype(int)))


def misfit(wanted: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy, but for what is NaN."""
    losses = functional.binary_cross_entropy_with_logits(logits, wanted.nan_to_num(), reduction="none")
    return (losses * ~wanted.isnan()).sum(dim=1).mean()


def _lesson(asked: Numbers, answers: Floats, labels: Floats, draws: Floats) -> Lesson:
    """A passage weighs more if it may be harmful, or is of a rare kind."""
    targets, weights = np.full_like(labels, np.nan), np.zeros_like(draws)
    targets[asked] = answers + LABEL_SHARE * np.nan_to_num(labels[asked] - answers)
    weights[asked] = 0.35 + np.sqrt(answers.max(axis=1)) + 0.7 * draws[asked]
    return Lesson(targets, weights)
