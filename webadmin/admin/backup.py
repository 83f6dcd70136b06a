"""Downloading a backup."""

import time

from flask import Blueprint, Response, g, render_template, request

from poesia.core.errors import PoesiaError
from poesia.core.milestones import Milestone, mark, reached_at
from poesia.core.scratch import scratch_folder
from poesia.store.accounts import forget_attempts
from poesia.store.backup.archive import DATED_NAME, write_backup
from poesia.store.safeguarding import log_for_leads
from poesia.store.safeguarding_schema import FOR_LEADS_ONLY
from poesia.webadmin.admin.sign_in import password_refusal
from poesia.webadmin.downloads import download
from poesia.webadmin.forms import on_error
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.resending import repeatable
from poesia.webadmin.services import current_client, services
from poesia.webadmin.staff import administrators_only, record

LARGEST = 256 * 2**20  # the admin's server holds a whole reply in memory

pages = administrators_only(Blueprint("backup", __name__, url_prefix="/backup"))


@pages.get("")
def show() -> str:
    return render_template(
        "admin/backup.html", last=reached_at(services().settings.data_dir, Milestone.BACKUP)
    )


@pages.post("")
@repeatable
@on_error(show)
def make() -> Response:
    """A backup holds keys and records, so a screen that was left signed in is not enough."""
    if not g.account.follows_claims and (
        refusal := password_refusal(g.account.name, request.form["password"])
    ):
        raise PoesiaError(refusal[0])
    settings = services().settings
    try:
        with scratch_folder(settings.data_dir, "scratch-") as folder:
            file = folder / time.strftime(DATED_NAME)
            if not g.is_lead:
                file = file.with_stem(f"{file.stem}-without-safeguarding")
            write_backup(settings, file, () if g.is_lead else FOR_LEADS_ONLY)
            if file.stat().st_size > LARGEST:
                raise PoesiaError(
                    _("The backup is too large to download. Run “poesia backup” on the gateway.")
                )
            content = file.read_bytes()
    except OSError as error:
        raise PoesiaError(_("The backup could not be written: %(cause)s", cause=error.strerror)) from error
    with services().database.write() as connection:
        forget_attempts(connection, current_client().address, g.account.name)
        record(connection, N_("Downloaded a backup"))
        if g.is_lead:
            log_for_leads(connection, g.account.name, N_("Downloaded a backup"))
    mark(settings.data_dir, Milestone.BACKUP)
    return download(content, file.name, "application/zip")
