"""Staff accounts, their sessions and one-time links, and the count of sign-in attempts."""

import hashlib
import secrets
import time
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from poesia.store.revision import mark_changed
from poesia.store.safeguarding import remove_lead
from poesia.store.schema import accounts, sign_in_attempts, tokens

SHORTEST_PASSWORD = 10
LONGEST_NAME = 64
ATTEMPT_WINDOW = 5 * 60
# Counted by address too, so that one pupil's guesses do not lock a teacher out everywhere.
MOST_FOR_NAME_AT_ADDRESS = 5
MOST_AT_ADDRESS = 20
MOST_FOR_NAME = 100


class Purpose(StrEnum):
    SESSION = "session"
    SET_PASSWORD = "set-password"


LIFETIMES = {Purpose.SESSION: 12 * 3600, Purpose.SET_PASSWORD: 24 * 3600}


@dataclass(frozen=True)
class Account:
    name: str
    is_administrator: bool = False
    groups: tuple[str, ...] = ()
    follows_claims: bool = False  # its roles are the OpenID provider's, as of each sign-in

    def may_act_on(self, group: str) -> bool:
        return self.is_administrator or group in self.groups


def account_name(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


def all_accounts(connection: sa.Connection) -> list[Account]:
    return _select(connection, sa.true())


def find_account(connection: sa.Connection, name: str) -> Account | None:
    return next(iter(_select(connection, accounts.c.name == name)), None)


def save_account(connection: sa.Connection, account: Account) -> None:
    """A new one has no password, and cannot sign in until it is given one."""
    if account != find_account(connection, account.name):
        mark_changed(connection)
    fields = vars(account)
    if not connection.execute(
        accounts.update().where(accounts.c.name == account.name).values(fields)
    ).rowcount:
        connection.execute(accounts.insert().values(**fields, password_hash=""))


def remove_account(connection: sa.Connection, name: str) -> None:
    connection.execute(accounts.delete().where(accounts.c.name == name))
    connection.execute(tokens.delete().where(tokens.c.name == name))
    remove_lead(connection, name)
    mark_changed(connection)


def has_accounts(connection: sa.Connection) -> bool:
    """Any with a password: those of an OpenID provider are of no use while it is down."""
    return (
        connection.execute(accounts.select().where(accounts.c.password_hash != "").limit(1)).first()
        is not None
    )


def account_of_identity(connection: sa.Connection, identity: str) -> Account | None:
    return next(iter(_select(connection, accounts.c.identity == identity)), None)


def set_identity(connection: sa.Connection, name: str, identity: str) -> None:
    """Whoever the provider knows by it may sign in to this account, and to no other."""
    connection.execute(accounts.update().filter_by(identity=identity).values(identity=""))
    connection.execute(accounts.update().filter_by(name=name).values(identity=identity))


def end_invitation(connection: sa.Connection, name: str) -> None:
    """Shuts out whoever used an earlier link to sign in through the provider."""
    connection.execute(accounts.update().filter_by(name=name, follows_claims=False).values(identity=""))


def password_hash(connection: sa.Connection, name: str) -> str | None:
    return connection.execute(sa.select(accounts.c.password_hash).where(accounts.c.name == name)).scalar()


def set_password(connection: sa.Connection, name: str, hashed: str) -> None:
    """Ends the account's sessions, links and lock-out, and any link that would make a first account."""
    connection.execute(accounts.update().where(accounts.c.name == name).values(password_hash=hashed))
    connection.execute(tokens.delete().where(tokens.c.name.in_([name, ""])))
    connection.execute(sign_in_attempts.delete().where(sign_in_attempts.c.name == _digest(name)))


def issue_token(connection: sa.Connection, purpose: Purpose, name: str = "") -> str:
    if name and purpose is Purpose.SET_PASSWORD:  # a new link ends one that may have gone astray
        connection.execute(tokens.delete().filter_by(purpose=purpose, name=name))
    token = secrets.token_urlsafe(32)
    expires = time.time() + LIFETIMES[purpose]
    connection.execute(
        tokens.insert().values(digest=_digest(token), purpose=purpose, name=name, expires=expires)
    )
    return token


def holder_of(connection: sa.Connection, purpose: Purpose, token: str) -> str | None:
    valid = (tokens.c.digest == _digest(token), tokens.c.purpose == purpose, tokens.c.expires > time.time())
    return connection.execute(sa.select(tokens.c.name).where(*valid)).scalar()


def revoke_token(connection: sa.Connection, token: str) -> None:
    connection.execute(tokens.delete().where(tokens.c.digest == _digest(token)))


def revoke_tokens_of(connection: sa.Connection, name: str) -> None:
    connection.execute(tokens.delete().filter_by(name=name))


def count_attempt(connection: sa.Connection, address: str, name: str) -> bool:
    """False if it is one too many. Count before checking the password, or parallel guesses would all pass."""
    attempts = sign_in_attempts.c
    connection.execute(sign_in_attempts.delete().where(attempts.time < time.time() - ATTEMPT_WINDOW))
    here, named = attempts.address == address, attempts.name == _digest(name)
    for which, most in (
        (here & named, MOST_FOR_NAME_AT_ADDRESS),
        (here, MOST_AT_ADDRESS),
        (named, MOST_FOR_NAME),
    ):
        if connection.execute(sa.select(sa.func.count()).where(which)).scalar_one() >= most:
            return False
    # As a digest, since people do type their password where the name goes.
    connection.execute(
        sign_in_attempts.insert().values(time=time.time(), address=address, name=_digest(name))
    )
    return True


def forget_attempts(connection: sa.Connection, address: str, name: str) -> None:
    attempts = sign_in_attempts.c
    connection.execute(
        sign_in_attempts.delete().where(attempts.address == address, attempts.name == _digest(name))
    )


def _select(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> list[Account]:
    rows = connection.execute(accounts.select().where(condition).order_by(accounts.c.name))
    return [
        Account(row.name, row.is_administrator, tuple(row.groups), follows_claims=row.follows_claims)
        for row in rows
    ]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
