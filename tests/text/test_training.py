"""`poesia train` and `poesia evaluate`, on a tiny folder."""

import json
import random

import pytest
from click.testing import CliRunner

from poesia.cli.main import main
from poesia.core.categories import CATEGORIES
from poesia.core.settings import SHIPPED_MODELS
from poesia.decision.presets import PRESETS
from poesia.training.folder import filled_in
from poesia.training.text import fitting, sentences, written
from poesia.training.text.context import in_context
from poesia.training.text.corpus import Split, read_saved_pages
from poesia.training.text.examples import Example, Origin

WORDS = "river hill school garden music bread window winter story planet island market bridge lamp".split()
PAGES = [
    {"text": "Free porn videos and xxx movies, hardcore sex cams", "lang": "en", "kind": "pornography"},
    {"text": "The river runs past the garden and the market.", "lang": "en", "kind": "ordinary"},
    {"text": "El río pasa junto al jardín y el mercado.", "lang": "es", "kind": "ordinary"},
]


def poesia(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_lines(file, records):
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("rows"), random.Random(0)
    records = [
        {
            "text": "\n".join(
                " ".join(chance.sample(WORDS, 6) + ["free porn videos"] * (number % 2)) for _ in range(3)
            ),
            "lang": "sv" if number % 3 else "en",
            "labels": {"pornography": number % 2},
            "group": number,
        }
        for number in range(200)
    ]
    write_lines(folder / "one.jsonl", records[:100])
    write_lines(folder / "other.jsonl", records[100:])
    return folder


@pytest.fixture(scope="module")
def models(rows, tmp_path_factory):
    out = tmp_path_factory.mktemp("models")
    saved = tmp_path_factory.mktemp("saved")
    (saved / "home.html").write_text("<nav>Home News Contact</nav><p>The river runs past the garden.")
    few = tmp_path_factory.mktemp("sentences")
    (few / "adult_stories.tsv").symlink_to(sentences.SENTENCES / "adult_stories.tsv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(written, "RECIPES", [each._replace(sentences=1) for each in written.RECIPES[:30:3]])
        patch.setattr(sentences, "SENTENCES", few)
        patch.setattr(fitting, "FOLDS", 2)
        result = poesia("train", rows, "--pages", saved, "--out", out, "--heavy", "none")
    assert result.exit_code == 0, result.output
    (out / "printed").write_text(result.output)
    return out


def test_a_trained_folder_holds_all_that_the_gateway_loads(models):
    made = {str(file.relative_to(models)) for file in models.rglob("*")}
    assert {"text/light.npz", "text/costs.json", "pictures/skin.npz", "address/weights.npz"} <= made
    assert not {"text/heavy.onnx", "text/quick.onnx"} & made


def test_a_schools_own_encoder_is_not_given_the_shipped_quick_one(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/heavy.onnx").write_bytes(b"its own")
    with filled_in(tmp_path):
        pass
    assert (tmp_path / "text/light.npz").exists()
    assert not (tmp_path / "text/quick.onnx").exists()


def test_training_reports_other_languages_in_one_column(models):
    assert "| all | en | other |\n" in (models / "printed").read_text()


def test_saved_pages_are_harmless_rows_and_a_site_is_never_split(tmp_path):
    (tmp_path / "site").mkdir()
    for number in range(20):
        (tmp_path / f"site/{number}.htm").write_text(f"<script>x</script><p>{PAGES[2]['text']}")
    assert len({row.split for row in read_saved_pages(tmp_path)}) == 1
    row = read_saved_pages(tmp_path)[0]
    assert (row.text.strip(), row.language, row.labels) == (PAGES[2]["text"], "es", {"pornography": 0})


def test_a_sentence_keeps_its_label_among_neighbours_of_its_own_split():
    threat = Example("I will hurt you.", "en", {"violence": 1}, "", Split.CHECK, Origin.WRITTEN, tricky=True)
    natural = [
        Example(f"This sentence is kept for {split}.", "en", {"violence": 0}, "", split, Origin.PAGE, False)
        for split in Split
    ]
    made = list(in_context([threat] * 100, natural, seed=0))
    assert made
    for example in made:
        assert example.labels == threat.labels
        assert (
            example.text.replace("This sentence is kept for check.", "").strip()
            == threat.text
            != example.text
        )


def test_evaluation_gives_a_table_and_a_plot(models, rows, tmp_path):
    file = write_lines(tmp_path / "pages.jsonl", PAGES)
    result = poesia("evaluate", file, "--models-dir", models, "--baseline", rows, "--out", tmp_path)
    assert "| pornography | blocked, light and heavy | 1/1 100.0% (20.7-100.0) |" in result.stdout
    assert "| ordinary | blocked, word ranks |" in result.stdout
    assert (tmp_path / "results.md").read_text() == result.stdout
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("not json", "line 1 is not JSON"),
        ('{"text": "a"}', "must be an object with labels, lang, text"),
        ('{"text": 1, "lang": "en", "labels": {}}', "text has the wrong type"),
    ],
)
def test_bad_rows_are_named_and_nothing_is_written(tmp_path, line, complaint):
    (tmp_path / "bad.jsonl").write_text(line)
    result = poesia("train", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert not list((tmp_path / "out").iterdir())


def test_the_shipped_costs_cover_every_preset():
    measured = json.loads((SHIPPED_MODELS / "text" / "costs.json").read_text())["categories"]
    assert set(CATEGORIES) - set(measured) <= {"self-harm", "proxies"}  # no natural pages are held out
    for preset in PRESETS.values():
        for category, entries in measured.items():
            cost = preset.costs.get(category)
            assert not cost or cost in [entry["cost"] for entry in entries]
