"""Reads the settings from flags, variables and a file, and writes them as variables for a child."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from poesia.core.errors import PoesiaError
from poesia.core.settings import DEFINITIONS, Settings, path


def settings_file(named: Path | None = None) -> Path | None:
    if chosen := named or os.environ.get("POESIA_CONFIG"):
        return Path(chosen)
    return usual if (usual := Path("poesia.toml")).exists() else None


def setting_variables() -> dict[str, str]:
    """The environment's settings, without their prefix."""
    return {
        name.removeprefix("POESIA_"): value
        for name, value in os.environ.items()
        if name.startswith("POESIA_") and name != "POESIA_CONFIG"
    }


def load_settings(flags: Mapping[str, Any] | None = None, file: Path | None = None) -> Settings:
    """Flags win over variables, and variables over the file."""
    file = settings_file(file)
    return Settings(
        **{
            # Its paths start at its own folder, so that it means the same wherever a command is run.
            **(_parse(_read_file(file), f"{file}: {{}}", file.parent) if file else {}),
            **_parse(setting_variables(), "POESIA_{}"),
            **_parse(flags or {}, "--{}"),
        }
    )


def as_text(value: object) -> str:
    return ";".join(map(str, value)) if type(value) is tuple else str(value)


def as_variables(settings: Settings) -> dict[str, str]:
    """An environment in which `load_settings` gives these same settings."""
    values = {name: value for name, value in vars(settings).items() if value is not None}
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("POESIA_")},
        **{f"POESIA_{name.upper()}": as_text(value) for name, value in values.items()},
        "POESIA_CONFIG": os.devnull,
    }


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise PoesiaError(f"{file} is not UTF-8: save it again with that encoding") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise PoesiaError(f"{file}: {error}") from error


def _parse(given: Mapping[str, Any], origin: str, folder: Path = Path()) -> dict[str, Any]:
    parsed = {}
    for key, value in given.items():
        name = key.lower().replace("-", "_")
        if name not in DEFINITIONS:
            hint = "".join(
                f" Did you mean {close}?" for close in difflib.get_close_matches(name, DEFINITIONS, 1)
            )
            raise PoesiaError(f"{origin.format(key)} is not a setting.{hint}")
        definition = DEFINITIONS[name]
        parse = definition.metadata["parse"]
        if parse is path:
            parse = partial(path, folder=folder)
        try:
            if type(definition.default) is tuple:
                parsed[name] = tuple(map(parse, _items(value)))
            else:
                parsed[name] = parse(str(value).strip())
        except ValueError as error:
            shown = re.sub(r"//.*@", "//", repr(as_text(value)))  # without a URL's password
            raise PoesiaError(f"{origin.format(key)} cannot be {shown}: {error}") from error
    return parsed


def _items(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    # "1,5" is a decimal comma, to be refused whole: split, it would silently become 1 and 5.
    separator = r";|(?<!\d),|,(?!\d+\s*(?:[,;]|$))"
    return [item.strip() for text in values for item in re.split(separator, str(text)) if item.strip()]
