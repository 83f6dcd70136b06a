"""What a page's inline scripts write into it, and where they send the browser."""

import re
from collections import deque

from poesia.core.content import Kind
from poesia.core.report import Report
from poesia.extract.markup import add_markup
from poesia.extract.page import Page
from poesia.extract.scripts.excerpt import excerpt
from poesia.extract.scripts.folding import Effects, effects_of
from poesia.extract.scripts.values import GAP, well_formed
from poesia.filters.base import Filter, Stage
from poesia.filters.document import Document

MAX_CODE = 40_000  # characters a page; esprima reads about 200 a millisecond
MAX_WRITTEN = 64_000  # characters a page, since deeply nested markup is slow to parse
MAX_DESTINATIONS = 100
MAX_ADDRESS = 2048
ROUNDS = 3  # scripts written by scripts written by scripts
SHORT = 2000  # characters
LITTLE_TEXT = 1000  # characters; on such a page the scripts may be all there is, so they are parsed whole
DECLARATIONS, MAX_JOINED = 4, 10_000  # earlier scripts that one may draw on, and their length with it
_DECODER = r"(?:window\.)?(?:atob|unescape|decodeURI|String\.from|_0x)"
_SET = r"""\s*+\+?=(?!=|\s*(?:""|'')\s*[;,)}])"""
_ELSEWHERE = r"""(?!\s*(?:\)|["'](?:[#?]|/\w)))"""
# Each begins with plain text, which `re` finds far quicker than it tries alternatives.
ACTIONS = [
    re.compile(pattern)
    for pattern in (
        r"""write(?<=[.\s"']write)(?:ln)?(?:\s*\(|["']\s*[\];,]|\.(?:call|apply))""",
        rf"location\s*+(?:(?:\.\s*href\s*)?=(?!=)|\.\s*(?:assign|replace)\s*\(|\[){_ELSEWHERE}",
        rf"open(?:(?<=window\.open)|(?<![\w.]open))\s*\({_ELSEWHERE}",
        rf"erHTML{_SET}",
        r"insertAdjacentHTML",
        r"eval\s*\(",
        rf"""document\s*\[\s*(?:["']|\w+\[|{_DECODER})""",
        rf"""window\s*\[\s*(?:["'](?:\w*["']\s*\+\s*["']|\\|location|eval|open)|{_DECODER})""",
    )
]
# Every library does these to labels and counters, so a long script is read for them only if it decodes.
MINOR_ACTION = re.compile(
    rf"""(?:innerText|textContent){_SET}|\.html\((?!\))"""
    rf"""|(?:Function|setTimeout|setInterval)\s*\(\s*(?:["'`]|{_DECODER})"""
)
DECODERS = ("atob(", "unescape(", "fromCharCode")
DECLARATION = re.compile(rf"""\s*(?:var|let|const)\s+([\w$]+)\s*=\s*(?:["'`\[]|{_DECODER})""")
DATA = re.compile(r"""\s*(?:\[\s*)?\{\s*"|\s*<(?!!--)""")  # JSON and templates also live in <script>
WHOLE_HOST = re.compile(r"//[^/?#]+[/?#]")


class Script(Filter):
    """Has no scores of its own: what it reveals goes to the text, label and link filters."""

    name = "script"
    stage = Stage.LIGHT
    kinds = frozenset({Kind.PAGE})

    def reveal(self, document: Document) -> None:
        document.reports[self.name] = self._read(document.page)

    def report(self, document: Document) -> Report:
        if self.name not in document.reports:
            self.reveal(document)
        return document.reports[self.name]

    def _read(self, page: Page) -> Report:
        found: list[Effects] = []
        seen = code_read = written = unread = 0
        has_text = len(page.text) > LITTLE_TEXT
        for _ in range(ROUNDS):
            active = _active(page.scripts[seen:])
            if has_text:
                active = list(filter(None, map(_excerpt, active)))
            seen = len(page.scripts)
            chosen = _fitting(active, MAX_CODE - code_read)
            code_read += sum(map(len, chosen))
            unread += len(active) - len(chosen)
            effects = list(map(effects_of, chosen))
            found += effects
            stream = "".join(each.stream for each in effects)
            for markup in (stream, *(fragment for each in effects for fragment in each.fragments)):
                if kept := markup[: MAX_WRITTEN - written]:
                    add_markup(page, well_formed(kept).replace(GAP, " "))
                    written += len(kept)
        if not found and not unread:
            return self.abstain()
        destinations = [address for each in found for address in each.destinations][:MAX_DESTINATIONS]
        redirects = list(filter(None, map(_known, destinations)))
        page.redirects += redirects
        measures = {
            "written": written,
            "redirects": len(redirects),
            "disguised": any(
                each.decoded and (each.stream or each.fragments or each.destinations) for each in found
            ),
            "unread": unread,
        }
        return Report(self.name, measures={name: float(value) for name, value in measures.items()})


def _active(scripts: list[str]) -> list[str]:
    """The scripts that look as if they act, each after the latest ones that set a constant for it."""
    active = []
    declarations: deque[tuple[str, str]] = deque(maxlen=DECLARATIONS)
    for code in dict.fromkeys(scripts):
        if _acts(code):
            used = [earlier for name, earlier in declarations if name in code]
            joined = "\n;".join([*used, code])
            active.append(joined if len(joined) <= MAX_JOINED else code)
        elif len(code) <= MAX_JOINED and (declared := DECLARATION.match(code)):
            declarations.append((declared[1], code))
    return active


def _acts(code: str) -> bool:
    is_readable = len(code) <= MAX_CODE and not DATA.match(code)
    return is_readable and any(action.search(code) for action in _actions_for(code))


def _actions_for(code: str) -> list[re.Pattern[str]]:
    suspect = len(code) <= SHORT or any(name in code for name in DECODERS)
    return [*ACTIONS, MINOR_ACTION] if suspect else ACTIONS


def _excerpt(code: str) -> str:
    return excerpt(code, (found.start() for action in _actions_for(code) for found in action.finditer(code)))


def _fitting(scripts: list[str], room: int) -> list[str]:
    """In the page's order, but the shortest have first claim, so that a library cannot crowd them out."""
    chosen = set()
    for code in sorted(scripts, key=len):
        room -= len(code)
        if room >= 0:
            chosen.add(code)
    return [code for code in scripts if code in chosen]


def _known(address: str) -> str:
    """Up to the first unknown part, provided that the host is all there."""
    start, gap, _ = address[:MAX_ADDRESS].partition(GAP)
    return well_formed(start) if not gap or WHOLE_HOST.search(start) else ""
