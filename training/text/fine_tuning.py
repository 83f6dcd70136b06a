"""Fine-tunes a pretrained multilingual encoder, on two cores."""

import random
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from poesia.filters.text.disguises import Unmasker
from poesia.models.text.files import OUTPUTS
from poesia.models.text.heavy import HEAVY_FILE, Encoding, open_session
from poesia.models.text.lexicon import Lexicon
from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.training.text.encoder import Embedding, Head, Layer, export
from poesia.training.text.examples import Example
from poesia.training.text.vocabulary import prune

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# All twelve are kept: the top ones are what carries meaning from one language to another.
FROZEN_LAYERS, TUNED_LAYERS = 7, 5
THREADS = 2  # each takes one batch of a step, so the sums are the same whatever the machine's cores
BATCH_TOKENS = 600
RATE = 1.3e-4
HEAD_HASTE = 10  # the head starts from nothing, so it learns this much faster
WARM_UP = 0.04
SMOOTHING = 0.01
USUAL_BATCH = 24  # examples

type Batch = tuple[Tensor, Tensor]  # tokens, and labels with NaN where not judged


def fine_tune(examples: Sequence[Example], lexicon: Lexicon, folder: Path, seed: int) -> None:
    """In one pass. Writes into `folder` the model, and a tokenizer that suits the examples."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    texts = list(map(Unmasker(lexicon).plain_text, (example.text for example in examples)))
    kept_tokens = prune(Path(hf_hub_download(ENCODER, TOKENIZER_FILE)), texts, folder / TOKENIZER_FILE)
    tuner = Tuner(kept_tokens)
    tuner.fit(_batches(list(map(Encoding(folder, lexicon).tokens, texts)), examples, seed))
    export(nn.Sequential(tuner.frozen, tuner.tuned), ["logits", "meaning"], folder / HEAVY_FILE)


class Tuner:
    def __init__(self, kept_tokens: list[int]) -> None:
        weights = load_file(hf_hub_download(ENCODER, "model.safetensors"))
        layers = [Layer(weights, number) for number in range(FROZEN_LAYERS + TUNED_LAYERS)]
        self.frozen = nn.Sequential(Embedding(weights, kept_tokens), *layers[:FROZEN_LAYERS])
        self.tuned = nn.Sequential(*layers[FROZEN_LAYERS:], Head())
        # The frozen layers run as int8: quicker, and as they will be served.
        with TemporaryDirectory() as scratch:
            export(self.frozen, ["states"], Path(scratch) / HEAVY_FILE)
            self._quantised = open_session(Path(scratch) / HEAVY_FILE)

    def fit(self, batches: Sequence[Batch]) -> None:
        steps = list(batched(batches, THREADS))
        body, head = self.tuned[:-1].parameters(), self.tuned[-1].parameters()
        optimiser = torch.optim.AdamW(
            [{"params": body}, {"params": head, "lr": HEAD_HASTE * RATE}], RATE, (0.9, 0.99), fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: min((step + 1) / (WARM_UP * len(steps)), (1 - step / len(steps)) / (1 - WARM_UP)),
        )
        recent: deque[float] = deque(maxlen=400)
        with ThreadPoolExecutor(THREADS, initializer=torch.set_num_threads, initargs=(1,)) as threads:
            for step in (progress := tqdm(steps, "Fine-tuning", unit="step")):
                losses, gradients = zip(*threads.map(self._gradients, step), strict=True)
                for parameter, first, *others in zip(self.tuned.parameters(), *gradients, strict=True):
                    parameter.grad = sum(others, first)
                nn.utils.clip_grad_norm_(self.tuned.parameters(), 4.0, foreach=True)
                optimiser.step()
                schedule.step()
                recent.extend(losses)
                progress.set_postfix(loss=np.mean(recent), refresh=False)

    def _gradients(self, batch: Batch) -> tuple[float, tuple[Tensor, ...]]:
        tokens, labels = batch
        states = self._quantised.run(None, {"tokens": tokens.numpy()})[0]
        logits, _ = self.tuned(torch.from_numpy(states))
        judged = ~labels.isnan()
        targets = labels[judged].clamp(SMOOTHING / 5, 1 - SMOOTHING)
        loss = binary_cross_entropy_with_logits(logits[judged], targets, reduction="sum") / USUAL_BATCH
        return loss.item(), torch.autograd.grad(loss, list(self.tuned.parameters()))


def _batches(texts: Sequence[list[int]], examples: Sequence[Example], seed: int) -> list[Batch]:
    """Of one length, so that nothing is padded, and of equal work, so that no thread waits."""
    by_length = defaultdict(list)
    for tokens, example in zip(texts, examples, strict=True):
        labels = [float(example.labels.get(category, np.nan)) for category in OUTPUTS]
        by_length[len(tokens)].append((tokens, labels))
    batches = [
        (torch.tensor([tokens for tokens, _ in batch]), torch.tensor([labels for _, labels in batch]))
        for length, alike in by_length.items()
        for batch in batched(alike, round(BATCH_TOKENS / length))
    ]
    random.Random(seed).shuffle(batches)
    return batches
