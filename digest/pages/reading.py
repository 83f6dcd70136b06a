"""What a reader's signed links open. No GET changes anything, since mail scanners follow every link."""

import contextlib
from collections.abc import Iterator

from flask import Blueprint, Response, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from poesia.core.errors import FilterFailure
from poesia.digest import profile as limits
from poesia.digest import wording
from poesia.digest.atom import atom_feed
from poesia.digest.links import Door, Links
from poesia.digest.pages.profile_form import read_profile, slip_in
from poesia.digest.profile import Profile
from poesia.digest.screening import Screen
from poesia.models.topics import taxonomy
from poesia.store.digest_issues import Item, cast_vote, forget_votes, issues_of, items_of
from poesia.store.digest_readers import Reader, change_reader, find_reader, unsubscribe
from poesia.store.digest_sources import Source, all_sources
from poesia.webadmin.i18n import _, speaking
from poesia.webadmin.pupil.refusals import notice
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import public

MOST_ENTRIES = 100

pages = public(Blueprint("reading", __name__))


@pages.errorhandler(FilterFailure)
def unjudged(_error: FilterFailure) -> Response:
    return notice("unjudged")


def links_of(reader: Reader) -> Links:
    return Links(request.url_root.rstrip("/"), services().secret, reader)


@contextlib.contextmanager
def _entering(door: Door, token: str) -> Iterator[Reader]:
    number = token.partition(".")[0]
    with services().database.read() as connection:
        reader = find_reader(connection, int(number)) if number.isdecimal() and len(number) < 10 else None
    if not (reader and links_of(reader).opens(door, token) and reader.group in current_school().groups):
        abort(404)
    g.links, g.screen = links_of(reader), Screen(services().gate, reader.group)
    with speaking(Profile.from_json(reader.profile).language):
        yield reader


@pages.get("/read/<token>")
def digest(token: str) -> str:
    with _entering(Door.READ, token) as reader:
        with services().database.read() as connection:
            issues, items = issues_of(connection, reader.id), items_of(connection, reader.id)
        issue = next((each for each in issues if each.day == request.args.get("day", each.day)), None)
        profile = _screened(Profile.from_json(issue.profile if issue else reader.profile))
        return render_template(
            "digest/digest.html",
            issue=issue,
            issues=issues,
            items=_still_fit([item for item in items if issue and item.day == issue.day], reader),
            described=wording.described(profile, _sources()),
        )


@pages.route("/read/<token>/vote/<int:item_id>", methods=["GET", "POST"])
def vote(token: str, item_id: int) -> ResponseReturnValue:
    with _entering(Door.READ, token) as reader:
        with services().database.read() as connection:
            asked = [item for item in items_of(connection, reader.id) if item.id == item_id]
        [item] = _still_fit(asked, reader) or abort(404)
        if request.method != "POST":
            return render_template("digest/vote.html", item=item, offered=request.args.get("vote", type=int))
        if (chosen := request.form.get("vote", type=int)) not in wording.VOTE_NAMES:
            abort(400)
        with services().database.write() as connection:
            cast_vote(connection, item, chosen)
        return redirect(f"{g.links.to(Door.READ)}?day={item.day}#story-{item.id}", 303)


@pages.route("/read/<token>/profile", methods=["GET", "POST"])
def edit_profile(token: str) -> ResponseReturnValue:
    with _entering(Door.READ, token) as reader:
        sources, error = _sources(), ""
        if request.method == "POST":
            profile, error = _submitted(sources)
            if not error:
                _save(reader, profile)
                return redirect(f"{request.base_url}?saved", 303)
        else:
            profile = _screened(Profile.from_json(reader.profile))
        about = {"profile": profile, "sources": sources, "left_out": _screened(Profile()).never_topics}
        page = render_template("digest/profile.html", **about, error=error, limits=limits, taxonomy=taxonomy)
        return page, 400 if error else 200


@pages.get("/feed/<token>")
def feed(token: str) -> Response:
    with _entering(Door.FEED, token) as reader:
        with services().database.read() as connection:
            issues, items = issues_of(connection, reader.id), items_of(connection, reader.id)
        body = atom_feed(g.links, issues, _still_fit(items[-MOST_ENTRIES:], reader))
        return Response(body, mimetype="application/atom+xml")


@pages.route("/unsubscribe/<token>", methods=["GET", "POST"])
def stop_mail(token: str) -> str:
    with _entering(Door.UNSUBSCRIBE, token) as reader:
        if request.method == "POST":
            with services().database.write() as connection:
                unsubscribe(connection, reader.email)
        is_done = request.method == "POST" or not reader.subscribed
        return render_template("digest/unsubscribe.html", is_done=is_done)


def _sources() -> list[Source]:
    with services().database.read() as connection:
        listed = all_sources(connection)
    sources: list[Source] = services().wait_for(g.screen.sources(listed))
    return sources


def _still_fit(items: list[Item], reader: Reader) -> list[Item]:
    stated = Profile.from_json(reader.profile)
    fit: list[Item] = services().wait_for(g.screen.still_fit(services().database, items, stated))
    return fit


def _screened(stated: Profile) -> Profile:
    profile: Profile = services().wait_for(g.screen.profile(stated))
    return profile


def _submitted(sources: list[Source]) -> tuple[Profile, str]:
    """The form's profile, and what to tell the reader if it cannot be saved."""
    profile = read_profile(request.form, sources)
    if slip := slip_in(profile, sources):
        return profile, slip
    try:
        screened = _screened(profile)
    except FilterFailure:
        return profile, _("Your keywords could not be checked. Try again in a moment.")
    if screened.keywords != profile.keywords:
        return screened, _("Keywords that the filter does not allow were taken out. Save again.")
    return profile, ""


def _save(reader: Reader, profile: Profile) -> None:
    with services().database.write() as connection:
        change_reader(connection, reader.id, profile=profile.as_json())
        # Only if the box was changed on this very form, which may be older than an unsubscription.
        match "was-subscribed" in request.form, "subscribed" in request.form:
            case True, False:
                unsubscribe(connection, reader.email)
            case False, True:
                change_reader(connection, reader.id, subscribed=True)
        if "forget-votes" in request.form:
            forget_votes(connection, reader.id)
