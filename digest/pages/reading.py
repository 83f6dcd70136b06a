"""What a reader's signed links open. No GET changes anything, since mail scanners follow every link."""

import contextlib
from collections.abc import Iterator

from flask import Blueprint, Response, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.digest import profile as limits
from poesia.digest import wording
from poesia.digest.atom import atom_feed
from poesia.digest.links import Door, Links
from poesia.digest.pages.profile_form import read_profile, slip_in
from poesia.digest.profile import Profile
from poesia.digest.screening import still_allowed, with_allowed_keywords
from poesia.models.topics import taxonomy
from poesia.store.digest_issues import Item, cast_vote, forget_votes, issues_of, items_of
from poesia.store.digest_readers import Reader, change_reader, find_reader
from poesia.store.digest_sources import Source, all_sources
from poesia.webadmin.i18n import _, speaking
from poesia.webadmin.services import services
from poesia.webadmin.staff import public

MOST_ENTRIES = 100

pages = public(Blueprint("reading", __name__))


def links_of(reader: Reader) -> Links:
    return Links(request.url_root.rstrip("/"), services().secret, reader)


@contextlib.contextmanager
def _entering(door: Door, token: str) -> Iterator[Reader]:
    number = token.partition(".")[0]
    with services().database.read() as connection:
        reader = find_reader(connection, int(number)) if number.isdecimal() and len(number) < 10 else None
    if not reader or not links_of(reader).opens(door, token):
        abort(404)
    g.links = links_of(reader)
    with speaking(Profile.from_json(reader.profile).language):
        yield reader


@pages.get("/read/<token>")
def digest(token: str) -> str:
    with _entering(Door.READ, token) as reader:
        with services().database.read() as connection:
            issues, items = issues_of(connection, reader.id), items_of(connection, reader.id)
        issue = next((each for each in issues if each.day == request.args.get("day", each.day)), None)
        profile = Profile.from_json(issue.profile if issue else reader.profile)
        return render_template(
            "digest/digest.html",
            issue=issue,
            issues=issues,
            items=_still_allowed([item for item in items if issue and item.day == issue.day], reader),
            described=wording.described(profile, _sources(reader)),
        )


@pages.route("/read/<token>/vote/<int:item_id>", methods=["GET", "POST"])
def vote(token: str, item_id: int) -> ResponseReturnValue:
    with _entering(Door.READ, token) as reader:
        with services().database.read() as connection:
            asked = [item for item in items_of(connection, reader.id) if item.id == item_id]
        [item] = _still_allowed(asked, reader) or abort(404)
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
        sources, error = _sources(reader), ""
        profile, subscribed = Profile.from_json(reader.profile), reader.subscribed
        if request.method == "POST":
            profile, subscribed = read_profile(request.form, sources), "subscribed" in request.form
            if not (error := slip_in(profile, sources)):
                profile, error = _screened(profile, reader)
            if not error:
                with services().database.write() as connection:
                    change_reader(connection, reader.id, profile=profile.as_json(), subscribed=subscribed)
                    if "forget-votes" in request.form:
                        forget_votes(connection, reader.id)
                return redirect(f"{request.base_url}?saved", 303)
        about = {"profile": profile, "subscribed": subscribed, "sources": sources, "error": error}
        return render_template(
            "digest/profile.html", **about, limits=limits, taxonomy=taxonomy
        ), 400 if error else 200


@pages.get("/feed/<token>")
def feed(token: str) -> Response:
    with _entering(Door.FEED, token) as reader:
        with services().database.read() as connection:
            issues, items = issues_of(connection, reader.id), items_of(connection, reader.id)
        body = atom_feed(g.links, issues, _still_allowed(items[-MOST_ENTRIES:], reader))
        return Response(body, mimetype="application/atom+xml")


@pages.route("/unsubscribe/<token>", methods=["GET", "POST"])
def unsubscribe(token: str) -> str:
    with _entering(Door.UNSUBSCRIBE, token) as reader:
        if request.method == "POST":
            with services().database.write() as connection:
                change_reader(connection, reader.id, subscribed=False)
        is_done = request.method == "POST" or not reader.subscribed
        return render_template("digest/unsubscribe.html", is_done=is_done)


def _sources(reader: Reader) -> list[Source]:
    with services().database.read() as connection:
        return [source for source in all_sources(connection) if source.serves(reader.group)]


def _still_allowed(items: list[Item], reader: Reader) -> list[Item]:
    return services().wait_for(still_allowed(services().gate, items, reader.group))


def _screened(profile: Profile, reader: Reader) -> tuple[Profile, str]:
    """Without the keywords that the filter refuses, and what to tell the reader if it cannot be saved."""
    try:
        screened = services().wait_for(with_allowed_keywords(services().gate, profile, reader.group))
    except PoesiaError:
        return profile, _("Your keywords could not be checked. Try again in a moment.")
    if screened != profile:
        return screened, _("Keywords that the filter does not allow were taken out. Save again.")
    return profile, ""
