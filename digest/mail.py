"""One digest as a message, in HTML and plain text. It loads nothing, so nothing can tell that it was read."""

from email import policy, utils
from email.headerregistry import Address
from email.message import EmailMessage
from pathlib import Path
from typing import Any

import jinja2

from poesia.digest import wording
from poesia.digest.links import Door, Links
from poesia.digest.profile import Profile
from poesia.store.digest_issues import Issue, Item
from poesia.store.digest_sources import Source
from poesia.webadmin.i18n import _, in_markup, speaking

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=jinja2.select_autoescape(),
    trim_blocks=True,
    lstrip_blocks=True,
)
# Folded to the usual 78 columns, the unsubscribe address would be encoded, and mail programs would miss it.
UNFOLDED = policy.SMTP.clone(max_line_length=998, cte_type="7bit")


def compose(
    sender: Address, links: Links, issue: Issue, items: list[Item], sources: list[Source]
) -> EmailMessage:
    profile, message = Profile.from_json(issue.profile), EmailMessage(UNFOLDED)
    with speaking(profile.language):
        subject = f"{_('Your news digest')}, {wording.day_name(issue.day)}"
        about: dict[str, Any] = {"links": links, "day": issue.day, "items": items, "subject": subject}
        about |= {
            "profile": profile,
            "described": list(wording.described(profile, sources)),
            "wording": wording,
        }
        text = TEMPLATES.get_template("mail/digest.txt").render(about, _=_)
        markup = TEMPLATES.get_template("mail/digest.html").render(about, _=in_markup)
    message["From"] = sender
    message["To"] = Address(addr_spec=links.reader.email)
    message["Subject"] = subject
    message["Date"] = utils.localtime()
    message["Message-ID"] = utils.make_msgid(domain=sender.domain)
    message["Auto-Submitted"] = "auto-generated"
    message["List-Unsubscribe"] = f"<{links.to(Door.UNSUBSCRIBE)}>"
    message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    message.set_content(text, cte="quoted-printable")
    message.add_alternative(markup, "html", cte="quoted-printable")
    return message
