"""What is said when an extra is missing."""

import shlex
import subprocess
import sys

import pytest

from poesia.cache.opening import open_cache
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings


def test_the_command_that_is_offered_works_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "poesia.cache.shared", None)
    with pytest.raises(PoesiaError, match="needs the redis extra") as refusal:
        open_cache(Settings(data_dir=tmp_path, cache_url="redis://127.0.0.1:1"))
    command = shlex.split(str(refusal.value).partition("with: ")[2])
    said = subprocess.check_output([*command, "--dry-run", "--no-index"], cwd=tmp_path, text=True)
    assert "already satisfied: redis" in said
    assert "Would install" not in said
