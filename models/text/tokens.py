"""The subword tokenizer that the light and heavy models share."""

from functools import cache
from pathlib import Path

import tokenizers

TOKENIZER_FILE = "tokenizer.json"


def load_tokenizer(file: Path) -> tokenizers.CompiledTokenizer:
    return _compiled(file.read_bytes())


@cache
def _compiled(definition: bytes) -> tokenizers.CompiledTokenizer:
    tokenizers.set_max_threads(1)  # a pool would not survive the fork into workers
    tokenizer = tokenizers.Tokenizer.from_str(definition.decode())
    tokenizer.padding = None
    return tokenizer.compile()
