"""Saves langid's model as arrays. Its own copy is a compressed pickle that takes seconds to open."""

from pathlib import Path

import numpy as np
from langid.langid import LanguageIdentifier, model

from poesia.models.text.languages import LANGUAGES_FILE


def save_languages(folder: Path) -> None:
    identifier = LanguageIdentifier.from_modelstring(model)
    outputs = [identifier.tk_output.get(state, ()) for state in range(len(identifier.tk_nextmove) // 256)]
    np.savez_compressed(
        folder / LANGUAGES_FILE,
        names=identifier.nb_classes,
        priors=identifier.nb_pc,
        weights=identifier.nb_ptc.astype(np.float16),
        moves=np.array(identifier.tk_nextmove, np.uint16),
        outputs=np.array([gram for output in outputs for gram in output], np.uint16),
        bounds=np.cumsum([0, *map(len, outputs)]),
    )
