"""Builds the topic model, and prints its accuracy beside the baselines'."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from scipy.stats import binomtest
from tqdm import tqdm

from poesia.models.text.tokens import TOKENIZER_FILE
from poesia.models.topics.classifier import SHIPPED, Head, nearness, passages
from poesia.models.topics.encoder import LAYERS_FILE, WORDS_FILE, Encoder, Vectors, unit
from poesia.models.topics.taxonomy import CRIME, FAIR_CHANCE, TOP_LEVEL, TOPICS, WAR, children
from poesia.training.topics import corpus, fitting
from poesia.training.topics.corpus import Example

NEWSPAPERS = ("Spanish papers", "Italian papers", "BBC", "New York Times", "AG News")
FEWEST_ROWS = 50  # for a figure on one paper
# Sections that are about one second-level topic. No model is fitted to them.
SUBTOPIC_SECTIONS = {
    "20000002": ("movies", "theater", "books"),
    "20000418": ("climate",),
    "20000538": ("viajar", "travel"),
    "20000574": ("elecciones", "elecciones-estados-unidos"),
    "20000756": ("tecnologia", "technology"),
    "20000780": ("familia",),
}

type Mask = NDArray[np.bool_]


class Study:
    """Examples are learnt by their opening, and asked about as the digest would read them."""

    def __init__(
        self, examples: Sequence[Example], encoder: Encoder, seed: int, earlier: Head | None
    ) -> None:
        """The `earlier` head gives its centres, from which schools' stored vectors are measured."""
        read = [encoder.encode(passages(each.title, each.text)) for each in tqdm(examples, disable=None)]
        self.examples, self.seed = np.array(examples), seed
        self.is_training = np.array([not example.is_test for example in examples])
        self.sources = np.array([example.source for example in examples])
        openings = np.array([vectors[0] for vectors in read])
        self.centre: Vectors = openings[self.is_training].mean(axis=0)
        names = [name.lower() for topic in TOPICS.values() for name in topic.names.values()]
        self.term_centre: Vectors = encoder.encode(names).mean(axis=0)
        if earlier:
            self.centre, self.term_centre = earlier.centre, earlier.term_centre
        self.openings = unit(openings - self.centre)
        self.wholes = unit(np.array([unit(vectors - self.centre).mean(axis=0) for vectors in read]))

    def head(self) -> Head:
        left_out = [self._leave_out(paper, self.sources == paper) for paper in NEWSPAPERS]
        asked = [example for paper in NEWSPAPERS for example in self.examples[self.sources == paper]]
        sharpness = fitting.sharpness(asked, np.concatenate(left_out))
        self._report_exclusion(asked, softmax(sharpness * np.concatenate(left_out), axis=1))
        known = list(self.examples[self.is_training]), self.openings[self.is_training]
        landmarks, weights = fitting.kernel_ridge(*known, self.seed)
        centroids = fitting.subtopic_centroids(*known)
        return Head(self.centre, self.term_centre, landmarks, weights * sharpness, centroids)

    def test(self, head: Head) -> None:
        languages = np.array([example.language for example in self.examples])
        for source, language in sorted(
            {(each.source, each.language) for each in self.examples if each.is_test}
        ):
            asked = ~self.is_training & (self.sources == source) & (languages == language)
            scores = nearness(self.wholes[asked], head.landmarks) @ head.weights
            self._report(f"{source}, test rows, {language}", scores, self.is_training, asked)
        papers = np.array([example.paper for example in self.examples])
        for paper, rows in sorted(Counter(filter(None, papers.tolist())).items()):
            if rows >= FEWEST_ROWS:
                self._leave_out(f"{paper} alone", papers == paper)
        for subtopic, sections in SUBTOPIC_SECTIONS.items():
            hits = [
                max(children(example.topic), key=head.probabilities(meaning).__getitem__) == subtopic
                for example, meaning in zip(self.examples, self.wholes, strict=True)
                if example.section in sections and example.source in NEWSPAPERS
            ]
            click.echo(f"Second level, {'/'.join(sections)}: {sum(hits)} of {len(hits)}")

    def _leave_out(self, paper: str, asked: Mask) -> Vectors:
        known = self.is_training & ~asked
        landmarks, weights = fitting.kernel_ridge(list(self.examples[known]), self.openings[known], self.seed)
        scores: Vectors = nearness(self.wholes[asked], landmarks) @ weights
        self._report(f"{paper}, left out", scores, known, asked)
        return scores

    def _report_exclusion(self, asked: Sequence[Example], chances: Vectors) -> None:
        """How well "never" works on papers left out, for the topics that primary readers start without."""
        is_excluded = (chances[:, [TOP_LEVEL.index(topic) for topic in (CRIME, WAR)]] >= FAIR_CHANCE).any(
            axis=1
        )
        is_grim = np.array([example.topic in (CRIME, WAR) for example in asked])
        for name, rows in (("Crime and war", is_grim), ("Other stories", ~is_grim)):
            click.echo(f"{name} excluded as crime or war: {is_excluded[rows].sum()} of {rows.sum()}")

    def _report(self, name: str, scores: Vectors, known: Mask, asked: Mask) -> None:
        truth = [TOP_LEVEL.index(example.topic) for example in self.examples[asked]]
        given = list(self.examples[known]), self.openings[known], self.wholes[asked]
        ours, rocchio, neighbours = (
            each.argmax(axis=1) == truth
            for each in (scores, fitting.rocchio(*given), fitting.weighted_neighbours(*given))
        )
        low, high = binomtest(int(ours.sum()), len(truth)).proportion_ci(method="wilson")
        click.echo(
            f"{name}: {len(truth)} rows, {ours.mean():.1%} ({low:.0%} to {high:.0%}); "
            f"Rocchio {rocchio.mean():.1%}, weighted k-NN {neighbours.mean():.1%}"
        )


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True)
@click.option("--new-encoder", is_flag=True, help="Make the encoder again. Stored votes do not fit another.")
def main(data: Path, out: Path, seed: int, new_encoder: bool) -> None:
    """Build the topic model from the corpora in DATA into the folder OUT, and measure it."""
    seeds = list(corpus.seeds())
    examples = [*corpus.news(data), *corpus.definitions(data), *seeds, *corpus.with_kickers(seeds)]
    out.mkdir(parents=True, exist_ok=True)
    if new_encoder:
        from poesia.training.topics.encoder import shrink_encoder  # which needs the train extra

        texts = [" ".join(passages(each.title, each.text)) for each in examples if not each.is_test]
        shrink_encoder([*texts, *corpus.prose(data)], out)
    elif not out.samefile(SHIPPED):
        for name in (LAYERS_FILE, WORDS_FILE, TOKENIZER_FILE):
            shutil.copy(SHIPPED / name, out)
    study = Study(examples, Encoder(out), seed, None if new_encoder else Head.load(SHIPPED))
    head = study.head()
    head.save(out)
    study.test(head)


if __name__ == "__main__":
    main()
