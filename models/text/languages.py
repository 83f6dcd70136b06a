"""Tells a text's language by langid's model: an automaton finds byte n-grams, and naive Bayes weighs them."""

from itertools import accumulate
from pathlib import Path

import numpy as np

LANGUAGES_FILE = "languages.npz"


class Identifier:
    def __init__(self, folder: Path) -> None:
        with np.load(folder / LANGUAGES_FILE, allow_pickle=False) as saved:
            self._names: list[str] = saved["names"].tolist()
            self._priors, self._moves = saved["priors"], memoryview(saved["moves"])
            grams_a_state = np.diff(saved["bounds"])
            # For each state, the summed weights of the n-grams that end in it.
            self._evidence = np.zeros((len(grams_a_state), len(self._names)), np.float32)
            states = np.repeat(np.arange(len(grams_a_state)), grams_a_state)
            np.add.at(self._evidence, states, saved["weights"][saved["outputs"]].astype(np.float32))

    def identify(self, sample: str) -> str:
        moves = self._moves
        states = accumulate(
            sample.encode(errors="replace"), lambda at, byte: moves[at << 8 | byte], initial=0
        )
        return self._names[int((self._evidence[list(states)].sum(axis=0) + self._priors).argmax())]
