"""Text that knows where it stands in its source, so that the source can be written again without it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

HIDDEN = "\ufdd0"  # in edited text, where a notice goes. Unicode keeps this character for internal use
SHORTEST_NOTICE = "[-]"


class Notice(NamedTuple):
    text: str
    link: str = ""


class Run(NamedTuple):
    """A stretch of the source. One that is empty is read with the others but never changed."""

    start: int
    end: int
    text: str  # with the format's escapes undone


class Segment(NamedTuple):
    """One block of text: a paragraph, an attribute, a JSON string."""

    runs: Sequence[Run]
    escape: Callable[[str], str] = str  # from text to source
    link: Callable[[Notice], str] | None = None  # the notice as source, where it can be a link
    inner: "Locate | None" = None  # its one run is a document itself, such as JSON in a script
    path: str = ""  # where it stands in a message, if a later message may continue it
    size: Callable[[str], int] | None = None  # the source states its length, so this must not change

    @property
    def texts(self) -> list[str]:
        return [run.text for run in self.runs]


type Locate = Callable[[str], Iterable[Segment]]
type Edit = Callable[[Segment], Sequence[str]]  # gives each run's new text


def rewrite(source: str, locate: Locate, edit: Edit, notice: Notice) -> str:
    """Everything but the runs that were edited stays as it was."""
    changes = []
    for segment in locate(source):
        if segment.inner:
            plain = Notice(SHORTEST_NOTICE if segment.size else notice.text)
            texts: Sequence[str] = [rewrite(segment.runs[0].text, segment.inner, edit, plain)]
        else:
            texts = edit(segment)
        for run, text in zip(segment.runs, texts, strict=True):
            if text != run.text and run.start < run.end:
                changes.append(
                    (run.start, run.end, _written(segment, text, source[run.start : run.end], notice))
                )
    pieces: list[str] = []
    done = 0
    for start, end, written in sorted(changes):
        if start >= done:
            pieces += source[done:start], written
            done = end
    return "".join([*pieces, source[done:]])


def _written(segment: Segment, text: str, before: str, notice: Notice) -> str:
    parts = [segment.escape(part) for part in text.split(HIDDEN)]
    if not (size := segment.size):
        return (segment.link(notice) if segment.link and notice.link else segment.escape(notice.text)).join(
            parts
        )
    forms = (segment.escape(each).join(parts) for each in (notice.text, SHORTEST_NOTICE, ""))
    written = next((form for form in forms if size(form) <= size(before)), "")
    return written + " " * (size(before) - size(written))
