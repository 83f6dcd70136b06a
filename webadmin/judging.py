"""A teacher's word on whether the filter was right, which is what it learns from."""

import sqlalchemy as sa
from flask import flash, g

from poesia.core.address import without_query
from poesia.core.learning import vector_of
from poesia.core.verdict import Ground, Verdict
from poesia.store.blocks import Block
from poesia.store.learning import record_judgement
from poesia.webadmin.forms import chosen
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.staff import record


def can_be_corrected(verdict: Verdict) -> bool:
    """A rule or a list is somebody's word, not a reading of the page."""
    return verdict.ground is Ground.CONTENT


def judge(connection: sa.Connection, block: Block, batch: str = "") -> None:
    """By the form's `judgement`. A mere exception says neither, and teaches nothing."""
    if (judgement := chosen("judgement", ("", "wrong", "right"))) and can_be_corrected(block.verdict):
        record_judgement(connection, block, judgement == "right", g.account.name, batch)
        action = N_("The filter was right") if judgement == "right" else N_("The filter was wrong")
        record(connection, action, without_query(block.address), block.who, block.group)
        if not vector_of(block.verdict.reports):
            flash(_("This page teaches nothing: the filter was too sure of it, or it has too little text."))
