"""Addresses as a browser shows them: `bücher.test`, not `xn--bcher-kva.test`."""

import re
import unicodedata

HOST = re.compile(r"^(?:\w+://)?[^/?#\s]*")
PUNYCODE = re.compile(r"(?<![^./])xn--([a-z0-9-]+)")
EAST_ASIAN = {"CJK", "HANGUL", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"}
# Cyrillic, Greek and Armenian letters that pass for Latin ones, and Latin ones that pass for plainer ones.
LOOK_LATIN = set("асԁеһіјӏорԛѕԝхуъьпгѵѡαικνορτυχγηωօոսհզց")
LOOK_PLAIN = set("ɑɡıɩȷǀĸ")


def readable(address: str) -> str:
    """A name that could pass for another site's stays in punycode, lest a teacher allow it by mistake."""
    return HOST.sub(lambda host: PUNYCODE.sub(_label, host[0]), address)


def _label(encoded: re.Match[str]) -> str:
    try:
        label = encoded[1].encode().decode("punycode")
    except UnicodeError:
        return encoded[0]
    letters = set(label) - set("0123456789-")
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
    is_one_script = len(scripts) == 1 or scripts <= EAST_ASIAN
    is_text = all(unicodedata.category(letter)[0] in "LM" for letter in letters)
    deceives = label.isascii() or letters <= LOOK_LATIN or letters & LOOK_PLAIN
    return label if is_one_script and is_text and not deceives else encoded[0]
