"""`poesia allow` and `poesia deny`."""

import time

import click

from poesia.cli.common import named_group, named_pupil, shell_author
from poesia.cli.options import with_settings
from poesia.core.address import without_query
from poesia.core.rule import Action, Rule, duration, site_and_page
from poesia.core.settings import Settings
from poesia.store.database import Database
from poesia.store.decisions import log_decision
from poesia.store.people import columns_for
from poesia.store.rules import add_rule
from poesia.store.school import read_school


def _not_blank(_context: click.Context, _option: click.Parameter, value: str | None) -> str:
    """An unset shell variable must not widen a rule to everyone, or for ever."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is blank. Give a value, or leave the option out.")
    return value or ""


SITE = click.argument("site")
CLIENT = click.option(
    "--client", callback=_not_blank, metavar="WHO", help="Only for this device's address, sign-in or name."
)
GROUP = click.option("--group", callback=_not_blank, metavar="NAME", help="Only for this group.")
FOR = click.option(
    "--for", "length", callback=_not_blank, metavar="TIME", help="Only for this long: 30s, 45m, 2h or 7d."
)


@click.command()
@SITE
@CLIENT
@GROUP
@FOR
@click.option("--trust", is_flag=True, help="Do not read the site at all.")
@with_settings("data_dir", "database_url")
def allow(settings: Settings, site: str, client: str, group: str, length: str, trust: bool) -> None:
    """Allow a site (example.org) or one page (https://example.org/page)."""
    rule = _add(settings, Action.ALLOW, site, client, group, length, trust)
    if not rule.page and not trust:
        click.echo("Near-certain pornography there stays blocked; --trust lifts that too.")


@click.command()
@SITE
@CLIENT
@GROUP
@FOR
@with_settings("data_dir", "database_url")
def deny(settings: Settings, site: str, client: str, group: str, length: str) -> None:
    """Deny a site (example.org) or one page (https://example.org/page)."""
    _add(settings, Action.BLOCK, site, client, group, length, trusted=False)


def _add(
    settings: Settings,
    action: Action,
    target: str,
    client: str,
    group: str,
    length: str,
    trusted: bool,
) -> Rule:
    site, page = site_and_page(target)
    seconds = length and duration(length)
    done = "Allowed" if action is Action.ALLOW else "Denied"
    with Database.open(settings).write() as connection:
        school = read_school(connection)
        named_group(group, school.groups)
        who = named_pupil(client, school)
        expires = time.time() + seconds if seconds else None
        author = shell_author()
        rule = Rule(
            action,
            site,
            page,
            group=group,
            author=author,
            expires=expires,
            trusted=trusted,
            **columns_for(who),
        )
        add_rule(connection, rule)
        log_decision(connection, author, done, site + without_query(page), who, group)
    what = f"the page {site}{page}" if page else f"the site {site}"
    whom = " in ".join(filter(None, (client, group))) or "everyone"
    click.echo(f"{done} {what} for {whom}{f', for {length}' if length else ''}.")
    return rule
