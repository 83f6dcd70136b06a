"""What spares the encoder on a long page."""

import pytest

from poesia.core.categories import HATE
from poesia.core.settings import SHIPPED_MODELS
from poesia.filters.heavy_text import FIRST
from poesia.filters.text.close_reader import CloseReader
from poesia.filters.text.reading import TextModels, text_models
from poesia.models.text.combiner import LONG
from poesia.models.text.heavy import QUICK_FILE
from poesia.models.text.measures import SUSPECTS
from support.threads import HARMLESS, HATEFUL

LONG_TEXT = [f"{line} ({number})" for number in range(6) for line in HARMLESS]
DUTCH = [f"De leerlingen van groep {number} hebben bonen geplant in de schooltuin." for number in range(40)]


@pytest.fixture
def models():
    return text_models(SHIPPED_MODELS)


@pytest.mark.parametrize(
    ("passages", "text", "suspicion", "is_read"),
    [
        (LONG + 1, HARMLESS[0], 0, False),
        (LONG, HARMLESS[0], 0, True),
        (LONG + 1, HATEFUL, -2, True),
        (LONG + 1, HARMLESS[0], 20, True),
    ],
)
def test_the_quick_encoder_clears_only_a_harmless_line_of_a_long_page(
    models, passages, text, suspicion, is_read
):
    logits = CloseReader(models, passages, [HATE]).read(text, suspicion)
    assert (logits.tolist() == models.read_closely(text).tolist()) is is_read


def test_after_a_find_the_heavy_encoder_reads_every_suspect(models):
    reader = CloseReader(models, LONG + 1, [HATE])
    reader.read(HATEFUL, 0)
    assert reader.read(HARMLESS[0], 0).tolist() == models.read_closely(HARMLESS[0]).tolist()


def test_a_harmful_line_of_a_long_page_still_goes(clean):
    assert clean("\n".join([*LONG_TEXT[:20], HATEFUL, *LONG_TEXT[20:]]))[1] == [HATEFUL]


def test_models_without_a_quick_encoder_have_every_suspect_read(models, tmp_path):
    (tmp_path / "text").mkdir()
    for file in (SHIPPED_MODELS / "text").iterdir():
        if file.name != QUICK_FILE:
            (tmp_path / "text" / file.name).symlink_to(file)
    logits = CloseReader(TextModels(tmp_path, ""), LONG + 1, [HATE]).read(HARMLESS[0], 0)
    assert logits.tolist() == models.read_closely(HARMLESS[0]).tolist()


def test_reading_stops_early_only_if_the_first_suspects_clear_the_page(judge):
    def read(lines):
        return len(judge("\n".join(lines)).reports["heavy-text"].passages)

    assert read([*DUTCH, *(f"We will shoot a film on day {number}." for number in range(8))]) == FIRST
    assert read([*DUTCH, *(f"{HATEFUL} ({number})" for number in range(12))]) > SUSPECTS / 2
