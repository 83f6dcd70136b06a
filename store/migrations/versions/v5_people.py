"""People in place of members, the owner of each record, rules in batches, and the directory."""

import secrets
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

type Row = sa.Row[*tuple[Any, ...]]


def upgrade() -> None:
    _add_tables_and_columns()
    connection, found = op.get_bind(), sa.MetaData()
    found.reflect(
        connection,
        only="members people clients adults adult_modes rules blocks requests decisions installation".split(),
    )
    tables = found.tables
    owners = _make_people(connection, tables["members"], tables["people"], tables["clients"])
    for row in connection.execute(tables["adults"].select()).all():
        connection.execute(tables["adult_modes"].insert().values(row._asdict()))
    for name in ("blocks", "requests", "decisions", "rules", "adult_modes"):
        _give_to_owners(connection, tables[name], owners, keeps_client=name not in ("rules", "adult_modes"))
    _batch(connection, tables["rules"])
    times = (sa.select(sa.func.max(tables[name].c.time)) for name in ("blocks", "decisions"))
    if latest := max(connection.scalar(each) or 0 for each in times):
        connection.execute(tables["installation"].update().values(clock={"seen": latest}))
    op.drop_table("members")
    op.drop_table("adults")


def _add_tables_and_columns() -> None:
    op.create_table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("group", sa.Text),
        sa.Column("directory_id", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "clients",
        sa.Column("client", sa.Text, primary_key=True),
        sa.Column("person", sa.Integer, nullable=False, index=True),
    )
    op.create_table(
        "adult_modes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("client", sa.Text, nullable=False),
        sa.Column("person", sa.Integer),
        sa.Column("expires", sa.Double, nullable=False),
    )
    for table in ("rules", "blocks", "requests", "decisions"):
        op.add_column(table, sa.Column("person", sa.Integer))
    op.create_index("ix_blocks_person_time", "blocks", ["person", "time"])
    for name in ("clock", "directory"):
        op.add_column("installation", sa.Column(name, sa.JSON))
    for text in (
        "rules.batch",
        "rules.entry",
        "requests.batch",
        "accounts.identity",
        "corrections.reference",
    ):
        table, name = text.split(".")
        op.add_column(table, sa.Column(name, sa.Text, nullable=False, server_default=""))
    for flag in ("rules.in_lesson", "rules.overrides", "accounts.follows_claims"):
        table, name = flag.split(".")
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))


def _make_people(
    connection: sa.Connection, members: sa.Table, people: sa.Table, clients: sa.Table
) -> dict[str, int]:
    """Members of one name and group are one person, if they have exactly one sign-in name between them.
    Gives the owner of each sign-in, also without its domain where that leaves no doubt."""
    alike = defaultdict(list)
    for row in connection.execute(members.select().order_by(members.c.client)):
        alike[row.group, row.name, "" if row.name else _bare(row.client)].append(row.client)
    owners: dict[str, int] = {}
    by_bare_name = defaultdict(set)
    for (group, name, _), theirs in alike.items():
        is_one = len({_bare(client) for client in theirs if not _is_device(client)}) == 1
        for own in [theirs] if is_one else [[client] for client in theirs]:
            added = people.insert().values(name=name, group=group).returning(people.c.id)
            person = connection.execute(added).scalar_one()
            connection.execute(clients.insert(), [{"client": client, "person": person} for client in own])
            for sign_in in (client for client in own if not _is_device(client)):
                owners[sign_in] = person
                by_bare_name[_bare(sign_in)].add(person)
    return {name: ids.pop() for name, ids in by_bare_name.items() if len(ids) == 1} | owners


def _give_to_owners(
    connection: sa.Connection, table: sa.Table, owners: dict[str, int], keeps_client: bool
) -> None:
    """Only by sign-in. Who held a device when a record was made is not known."""
    for client in connection.scalars(sa.select(table.c.client).distinct()).all():
        if person := owners.get(client) or owners.get(_bare(client)):
            theirs = table.update().where(table.c.client == client)
            connection.execute(theirs.values(person=person, client=client if keeps_client else ""))


def _batch(connection: sa.Connection, rules: sa.Table) -> None:
    """The rules that one form made share their time and author."""
    together: dict[tuple[float, str], list[Row]] = defaultdict(list)
    for row in connection.execute(rules.select()):
        together[row.created, row.author].append(row)
    for (created, author), rows in together.items():
        in_lesson = any(row.site == "*" and row.expires and not row.locked for row in rows) and len(rows) > 1
        same = rules.update().where(rules.c.created == created, rules.c.author == author)
        connection.execute(same.values(batch=secrets.token_hex(8), in_lesson=in_lesson))


def _bare(sign_in: str) -> str:
    return sign_in.rpartition("\\")[2].partition("@")[0] or sign_in


def _is_device(client: str) -> bool:
    return ":" in client or (client.count(".") == 3 and client.replace(".", "").isdecimal())
