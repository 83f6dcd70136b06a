"""A page that only the gateway can answer, on any site: to reach it is to be filtered."""

from flask import Blueprint, Response, render_template, request

from poesia.core.milestones import mark_device
from poesia.webadmin.pupil.refusals import OWN_PATH
from poesia.webadmin.services import current_client, services

pages = Blueprint("check", __name__, url_prefix=OWN_PATH)


@pages.get("/check")
def show() -> str:
    client = current_client()
    return render_template(
        "pupil/check.html", client=client.name, group=services().gate.group_of(client).name
    )


@pages.get("/filtered")
def probe() -> Response:
    """For the set-up page, on another origin. Any site could read it, so it says nothing else."""
    mark_device(services().settings.data_dir, request.is_secure)
    return Response("filtered", headers={"Access-Control-Allow-Origin": "*"}, mimetype="text/plain")
