"""`poesia password`."""

import click
from werkzeug.security import generate_password_hash

from poesia.cli.common import shell_author
from poesia.cli.options import with_settings
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.store import accounts
from poesia.store.accounts import LONGEST_NAME, SHORTEST_PASSWORD, Account
from poesia.store.database import Database
from poesia.store.decisions import log_decision


@click.command()
@click.argument("name")
@click.option("--administrator", is_flag=True, help="Make it an administrator's account, new if need be.")
@with_settings("data_dir", "database_url")
def password(settings: Settings, name: str, administrator: bool) -> None:
    """Set the password of a staff account, and sign it out everywhere."""
    name, database = accounts.account_name(name), Database.open(settings)
    if not 0 < len(name) <= LONGEST_NAME:
        raise PoesiaError(f"A name has from 1 to {LONGEST_NAME} characters")
    with database.read() as connection:
        known = [account.name for account in accounts.all_accounts(connection)]
    if name not in known and not administrator:
        raise PoesiaError(
            f"There is no account {name!r}; --administrator makes it. "
            f"The accounts are: {', '.join(known) or 'none'}"
        )
    typed = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    if len(typed) < SHORTEST_PASSWORD:
        raise PoesiaError(f"A password needs {SHORTEST_PASSWORD} characters or more")
    hashed = generate_password_hash(typed)
    with database.write() as connection:
        if administrator:
            accounts.save_account(connection, Account(name, is_administrator=True))
        accounts.set_password(connection, name, hashed)
        log_decision(connection, shell_author(), "Set a password", name)
    click.echo(f"The password of {name} is set.")
