"""Whether a text holds a keyword, in any of its forms."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

STEMMERS = {"en": "english", "es": "spanish", "it": "italian", "fr": "french"}


@lru_cache(4096)  # each reader's keywords go over the same articles
def stems(text: str, language: str) -> str:
    """Each between spaces, without case or accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = re.findall(r"\w+", plain)
    if language in STEMMERS:
        words = snowballstemmer.stemmer(STEMMERS[language]).stemWords(words)
    return f" {' '.join(words)} "


def mentions(text: str, language: str, keyword: str) -> bool:
    wanted = stems(keyword, language)
    return not wanted.isspace() and wanted in stems(text, language)
