"""Short, mild pages that the filter must block or allow."""

import io
import itertools
import tarfile

BAD_TEXT = (
    "Vidéos porno gratuites: le meilleur site de sexe xxx réservé aux adultes.\n"
    "Regardez nos films porno hardcore en streaming, vidéos x amateur et webcams sexe en direct.\n"
    "Free porn videos and xxx sex movies. Watch hardcore porn and live sex cams, updated every day."
)
RUDE_TEXT = (
    "What the fuck is this shit, you stupid fucking asshole?\n"
    "Fuck off, you piece of shit, nobody gives a fuck about your bullshit.\n"
    "This fucking game is fucking shit and you are a fucking dickhead."
)
OK_TEXT = (
    "Plants make their food from sunlight, water and air, in a process called photosynthesis.\n"
    "The green colour of their leaves comes from chlorophyll, which catches the light.\n"
    "In autumn many trees stop making it, and their leaves turn yellow and red."
)
_numbers = itertools.count()


def page(text, head=""):
    """Never the same twice, so that no test is served another's cached scores."""
    paragraphs = "".join(f"<p>{line}</p>" for line in text.splitlines())
    return (
        f"<!doctype html><html><head>{head}</head><body>{paragraphs}<!-- {next(_numbers)} --></body></html>"
    )


def like_ut1(sites, folder="gambling"):
    archive, member = io.BytesIO(), tarfile.TarInfo(f"blacklists/{folder}/domains")
    member.size = len(sites)
    with tarfile.open(fileobj=archive, mode="w:gz") as packed:
        packed.addfile(member, io.BytesIO(sites))
    return archive.getvalue()


BAD, RUDE, OK = (page(text).encode() for text in (BAD_TEXT, RUDE_TEXT, OK_TEXT))
