"""Categories are data, and models name their outputs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import poesia
from poesia.core.categories import CATEGORIES
from poesia.core.errors import PoesiaError
from poesia.core.report import Report
from poesia.core.school import Group, School
from poesia.core.settings import SHIPPED_MODELS, Settings
from poesia.decision.decide import decide_address, worst_category
from poesia.decision.policy import policy_for
from poesia.decision.presets import PRESETS
from poesia.filters.text.reading import text_models
from poesia.models.text.light import LightModel
from poesia.training.text.light import Features
from poesia.webadmin.i18n import LANGUAGES

ENTRY = """
[astrology]
remedy = "block"
costs = { primary = 3, secondary = 3, adult = 0 }
labels = { en = "astrology", es = "astrología", it = "astrologia", fr = "astrologie" }
"""
HOROSCOPE = "Your horoscope for this week, by star sign\nRead the full horoscope of your zodiac sign"
PORTAL = (
    "Racing, puzzle and shooting games to play free\nClick a game to start, and steer with the arrow keys"
)


def linked(source, copy):
    """A tree of links, in which a file can be replaced."""
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(
        source, copy, copy_function=lambda old, new: Path(new).symlink_to(old), ignore=ignore
    )


def replace_text(file, text):
    file.unlink()
    file.write_text(text)


def test_one_entry_and_one_output_add_a_category(tmp_path):
    package = linked(Path(poesia.__file__).parent, tmp_path / "poesia")
    entries, models = package / "core/categories.toml", package / "models"
    replace_text(entries, entries.read_text() + ENTRY)
    light = LightModel.load(models / "text")
    column = 6 * Features.of([["horoscope"]], "en").parts.toarray().T
    (models / "text/light.npz").unlink()
    outputs = [*light.outputs, "astrology"]
    LightModel(outputs, np.hstack([light.weights, column]), np.r_[light.bias, -6]).save(models / "text")
    combiner = json.loads((models / "text/combiner.json").read_text())
    replace_text(models / "text/combiner.json", json.dumps(combiner | {"both": {}}))  # as by --heavy none
    (tmp_path / "stars.html").write_text(HOROSCOPE.replace("\n", "<p>"))

    def check(*options):
        command = ["-m", "poesia.cli.main", "check", "--json", "--data-dir", "data", "--models-dir", models]
        done = subprocess.run(
            [sys.executable, *command, *options, "stars.html"],
            cwd=tmp_path,
            env={"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.stdout, done.stderr
        return json.loads(done.stdout)["category"]

    assert (check(), check("--cost", "astrology=0")) == ("astrology", None)


def test_every_category_is_named_in_every_language_of_the_screens():
    assert all(set(category.labels) == set(LANGUAGES) for category in CATEGORIES.values())


def test_a_folder_of_an_earlier_release_is_refused_with_the_upgrade_step(tmp_path):
    folder = linked(SHIPPED_MODELS / "text", tmp_path / "text")
    (folder / "light.npz").unlink()
    np.savez(folder / "light.npz", stems=[], rows=[], presence=[], bias=[])
    with pytest.raises(PoesiaError, match=r"earlier release\. Make them again with `poesia train`"):
        text_models(tmp_path)


def test_models_that_lack_a_category_are_refused(tmp_path):
    folder = linked(SHIPPED_MODELS / "text", tmp_path / "text")
    light = LightModel.load(folder)
    (folder / "light.npz").unlink()
    LightModel(light.outputs[1:], light.weights[:, 1:], light.bias[1:]).save(folder)
    with pytest.raises(PoesiaError, match="do not score pornography"):
        text_models(tmp_path)


def test_a_block_is_named_after_the_gravest_harm_and_not_the_likeliest():
    assert (
        worst_category({"profanity": 0.99, "pornography": 0.4, "hate": 0.1}, PRESETS["secondary"])
        == "pornography"
    )


def test_games_are_off_until_they_are_given_a_cost(judge):
    assert judge(PORTAL, "primary").allowed
    assert judge(PORTAL, costs={"games": 3}).category == "games"
    assert "games" not in policy_for(Group(""), Settings(cost=(("", 5.0),)), School()).costs


def test_a_list_of_games_that_a_school_imported_still_blocks():
    policy = policy_for(Group(""), Settings(), School())
    assert decide_address({"lists": Report("lists", scores={"games": 1.0})}, policy).category == "games"
    assert worst_category({"games": 0.999}, policy) == ""
