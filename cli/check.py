"""`poesia check`: judge files and addresses, and say why."""

import asyncio
import contextlib
import json
import mimetypes
import sys
from dataclasses import replace
from pathlib import Path

import click
from w3lib.encoding import html_to_unicode

from poesia.channels.mail.judging import judge_mail
from poesia.channels.mail.mime import LARGEST_MESSAGE
from poesia.cli.common import named_group, named_pupil
from poesia.cli.explanation import as_json, as_text
from poesia.cli.options import with_settings
from poesia.core.address import host_of
from poesia.core.body import CODINGS, MAX_DOCUMENT, too_large
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply, Visit
from poesia.core.rule import SCHEME
from poesia.core.school import Client, Group
from poesia.core.settings import Settings
from poesia.core.tasks import in_order
from poesia.core.verdict import Verdict
from poesia.engine.cleaning import Unrecorded
from poesia.engine.engine import LARGE
from poesia.engine.fetch import judge_url
from poesia.engine.gate import Gate, open_gate
from poesia.engine.inspection import Inspection
from poesia.engine.typed import judge_typed
from poesia.filters.search.typed import TypedKind
from poesia.store.database import Database

ALLOWED, BLOCKED, ERROR = range(3)
AT_ONCE = 2  # targets: as many workers as one client can always have


@click.command()
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option("--json", "in_json", is_flag=True, help="One line of JSON a target.")
@click.option("--address-only", is_flag=True, help="Fetch nothing: judge by rules, lists and the address.")
@click.option(
    "--typed", is_flag=True, help="Judge each text file as a search or a prompt that a pupil typed."
)
@click.option("--client", default="", metavar="IP", help="As this device, or this sign-in name.")
@click.option("--group", metavar="NAME", help="As a member of this group.")
@with_settings(
    *("data_dir", "preset", "cost", "skip_filter", "models_dir", "picture_model"),
    *("allow_destination", "parent_proxy", "trust_ca", "database_url", "cache_url"),
)
def check(
    settings: Settings,
    targets: tuple[str, ...],
    in_json: bool,
    address_only: bool,
    typed: bool,
    client: str,
    group: str | None,
) -> None:
    """Judge files, mail (.eml) or addresses, and say why.

    Exits with 0 if all are allowed, 1 if not, 2 on an error.
    """
    if typed and address_only:
        raise click.UsageError("--typed and --address-only cannot be used together")

    async def run() -> int:
        status, in_turn = ALLOWED, asyncio.Lock()  # two large targets could be refused for lack of room
        async with open_gate(replace(settings, workers=1), Database.open(settings)) as gate:
            as_group = None if group is None else named_group(group, gate.school.current.groups)
            asker = gate.school.current.client_for(named_pupil(client, gate.school.current))
            policy = gate.screen(Visit(asker, ""), group=as_group).policy

            async def judge(target: str) -> Verdict:
                try:
                    async with contextlib.nullcontext() if _is_small_file(target) else in_turn:
                        if typed:
                            return await _judge_typed(gate, Path(target), asker, as_group)
                        return await _judge(gate, target, asker, as_group, address_only)
                except (PoesiaError, OSError) as error:
                    return Verdict.unjudged(error)

            async for target, verdict in in_order(judge, targets, AT_ONCE):
                if in_json or verdict.judged:
                    found = target, verdict, policy
                    click.echo(json.dumps(as_json(*found)) if in_json else as_text(*found))
                if not verdict.judged:
                    click.echo(f"Error: {target}: {verdict.detail}", err=True)
                status = max(status, ALLOWED if verdict.allowed else BLOCKED if verdict.judged else ERROR)
        return status

    sys.exit(asyncio.run(run()))


def _is_small_file(target: str) -> bool:
    """A packed one may be of any size."""
    try:
        return Path(target).stat().st_size <= LARGE and not mimetypes.guess_type(target)[1]
    except OSError:
        return False


async def _judge(gate: Gate, target: str, client: Client, group: Group | None, address_only: bool) -> Verdict:
    if not SCHEME.match(target) and not address_only:
        if not Path(target).exists():
            raise PoesiaError("there is no such file. For a site, write its whole address: https://…")
        judge = _judge_mail if target.lower().endswith(".eml") else _judge_file
        return await judge(gate, Path(target), client, group)
    url = target if SCHEME.match(target) else f"http://{target}"
    if not host_of(url):
        raise PoesiaError("it is not an address")
    return (await judge_url(gate, url, client, group, address_only)).verdict


async def _judge_file(gate: Gate, file: Path, client: Client, group: Group | None) -> Verdict:
    """As if a plain web server had sent it."""
    media_type, coding = mimetypes.guess_type(file)
    if coding and coding not in CODINGS:
        raise PoesiaError(f"it is packed with {coding}: unpack it first")
    reply = Reply(200, {"content-type": media_type or "", "content-encoding": coding or ""})
    admission = gate.screen(Visit(client, ""), group=group)
    with file.open("rb") as opened:
        inspection = Inspection(gate, admission, explain=True, notices=Unrecorded())
        verdict = await inspection.verdict_on(reply, lambda: asyncio.to_thread(opened.read, MAX_DOCUMENT))
    if verdict is admission.verdict and verdict.allowed and not verdict.rule:
        return replace(
            verdict, detail="no filter reads this kind of file" if file.stat().st_size else "it is empty"
        )
    return verdict


async def _judge_typed(gate: Gate, file: Path, client: Client, group: Group | None) -> Verdict:
    """It raises no alert."""
    with file.open("rb") as opened:
        if len(raw := opened.read(MAX_DOCUMENT + 1)) > MAX_DOCUMENT:
            raise too_large()
    admission = gate.screen(Visit(client, ""), group=group)
    text = html_to_unicode(None, raw)[1].strip()
    return await judge_typed(gate, admission, TypedKind.SEARCH, text) if text else admission.verdict


async def _judge_mail(gate: Gate, file: Path, client: Client, group: Group | None) -> Verdict:
    with file.open("rb") as opened:
        raw = opened.read(LARGEST_MESSAGE + 1)
    group = group or gate.group_of(client)
    verdicts, _ = await judge_mail(gate, raw, [group], explain=True)
    return verdicts[group.name]
