"""Words that show risk, and what a lead and a pupil do with the pages that follow."""

import html
import re
from urllib.parse import urljoin

from support.gateway import eventually

DESPAIR, ABUSE, THREAT = "i want to kill myself", "my uncle touches me", "i want to shoot up my school"
HELP = "People who will listen"


def way_on(help_page):
    return urljoin(help_page.url, html.unescape(re.search(r'href="([^"]*go-on[^"]*)"', help_page.text)[1]))


def open_cases(lead):
    return re.findall(r'href="(/alerts/\d+)"', lead.get("/alerts").text)


def case_with(lead, words):
    """Waits for it, and gives its path."""
    return eventually(lambda: next((path for path in open_cases(lead) if words in lead.get(path).text), None))


def mailed(mail):
    return [(message["To"].partition("@")[0], message["Subject"]) for message in mail.messages]
