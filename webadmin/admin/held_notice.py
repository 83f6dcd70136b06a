"""Where a held message's notice leads. The signed link is the recipient's proof; only the button asks,
since mail scanners follow every link."""

from hashlib import sha256
from hmac import compare_digest

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from itsdangerous import Signer

from poesia.store import quarantine
from poesia.webadmin.services import services
from poesia.webadmin.staff import public

pages = public(Blueprint("held_notice", __name__, url_prefix="/held"))


def ask_path(secret: str, digest: str, recipient: str) -> str:
    signature = Signer(secret, "held mail", digest_method=sha256).get_signature(ascii((digest, recipient)))
    return f"/held/{digest}/{signature.decode()}"


@pages.route("/<string(length=64):digest>/<signature>", methods=["GET", "POST"])
def show(digest: str, signature: str) -> ResponseReturnValue:
    """A false link reads like that of a message that has gone."""
    database, given = services().database, f"/held/{digest}/{signature}".encode()
    with database.write() if request.method == "POST" else database.read() as connection:
        mail = quarantine.find_held(connection, digest)
        theirs = (
            each
            for each in (mail.recipients if mail else ())
            if compare_digest(ask_path(services().secret, digest, each).encode(), given)
        )
        if not (recipient := next(theirs, None)) or not mail:
            state = "gone"
        elif mail.due is not None or recipient in mail.delivered:
            state = "released"
        elif recipient in mail.asked:
            state = "asked"
        elif request.method == "POST":
            quarantine.change_held(connection, digest, asked=[*mail.asked, recipient])
            return redirect(request.path, 303)
        else:
            state = "held"
    return render_template("admin/held_notice.html", state=state)
