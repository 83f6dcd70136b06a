import pytest
from click.testing import CliRunner

from poesia.cli.lists import lists
from poesia.core.settings import Settings


@pytest.fixture
def settings(tmp_path):
    return Settings(data_dir=tmp_path / "data")


@pytest.fixture
def run(settings):
    """Runs `poesia lists ...` and gives its output. A PoesiaError is raised."""

    def run(*arguments):
        arguments = [*map(str, arguments), "--data-dir", str(settings.data_dir)]
        result = CliRunner().invoke(lists, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@pytest.fixture
def add_list(run, tmp_path):
    def add_list(text, category="gambling", *more):
        file = tmp_path / f"{category}.txt"
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return run("import", file, "--category", category, *more)

    return add_list
