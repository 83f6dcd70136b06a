"""`poesia allow` and `poesia deny`."""

import time
from dataclasses import replace

import click

from poesia.cli.common import named_group, named_pupil, shell_author
from poesia.cli.options import with_settings
from poesia.core.address import is_ip, without_query
from poesia.core.rule import Action, Rule, duration, site_and_page
from poesia.core.school import School
from poesia.core.settings import Settings
from poesia.decision.overlaps import ended_by, exceptions_to, overruled_by
from poesia.decision.rules import NO_GROUP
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
    rule = _add(
        settings, Rule(Action.ALLOW, *site_and_page(site), group=group, trusted=trust), client, length
    )
    if not rule.page and not trust:
        click.echo("Near-certain pornography and other harm there stay blocked; --trust lifts that too.")


@click.command()
@SITE
@CLIENT
@GROUP
@FOR
@click.option("--keep-permissions", is_flag=True, help="Leave earlier, narrower permissions in force.")
@with_settings("data_dir", "database_url")
def deny(settings: Settings, site: str, client: str, group: str, length: str, keep_permissions: bool) -> None:
    """Deny a site (example.org) or one page (https://example.org/page)."""
    _add(
        settings,
        Rule(Action.BLOCK, *site_and_page(site), group=group, overrides=not keep_permissions),
        client,
        length,
    )


def _add(settings: Settings, rule: Rule, client: str, length: str) -> Rule:
    expires = time.time() + duration(length) if length else None
    done = "Allowed" if rule.allows else "Denied"
    with Database.open(settings).write() as connection:
        school = read_school(connection)
        named_group(rule.group, school.groups)
        who = named_pupil(client, school)
        rule = add_rule(connection, replace(rule, author=shell_author(), expires=expires, **columns_for(who)))
        log_decision(connection, shell_author(), done, rule.site + without_query(rule.page), who, rule.group)
        school = read_school(connection)
    said = f"{_described(rule, school)}{f', for {length}' if length else ''}"
    if winner := overruled_by(rule, school, time.time()):
        click.echo(f"Saved, but overruled: {_described(winner, school)} ({winner.author}).")
        return rule
    click.echo(f"{said}.")
    for heading, others in (("This ends", ended_by), ("This still wins", exceptions_to)):
        for other in others([rule], school, time.time()):
            click.echo(f"{heading}: {_described(other, school)} ({other.author}).")
    if isinstance(who, str) and who and not is_ip(who):
        click.echo(f"No listed pupil has that name or sign-in. The rule holds for whoever signs in as {who}.")
    return rule


def _described(rule: Rule, school: School) -> str:
    what = f"the page {rule.site}{rule.page}" if rule.page else f"the site {rule.site}"
    pupil = school.people[rule.person].label if rule.person else rule.client
    whom = " in ".join(filter(None, (pupil, "no group" if rule.group == NO_GROUP else rule.group)))
    return f"{'Allowed' if rule.allows else 'Denied'} {what} for {whom or 'everyone'}"
