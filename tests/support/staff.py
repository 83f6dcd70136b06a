"""Members of staff, using the admin through the proxy without a browser."""

import html
import itertools
import re

from werkzeug.datastructures import MultiDict
from werkzeug.test import encode_multipart

from support.gateway import BROWSER

NAME, PASSWORD = "technician", "a long enough password"
_numbers = itertools.count(1)


def first_account_link(gateway):
    return re.search(r"https://\S+/welcome/\S+", gateway.output)[0]


def message(reply):
    """What the page says went well or wrong."""
    found = re.search(r'<p class="(?:error|done)" role="\w+">(.*?)</p>', reply.text, re.DOTALL)
    return html.unescape(found[1]) if found else ""


class Staff:
    def __init__(self, gateway):
        self.gateway, self.device, self.cookie = gateway, gateway.pupil(), ""

    def get(self, path):
        return self._keep_cookie(self.device.get(self._url(path), self._headers()))

    def post(self, path, form_at="/sign-in", **fields):
        """A list is a field sent several times, and a `FileStorage` an upload."""
        token = re.search(r'name="csrf_token" value="([^"]*)"', self.get(form_at).text)[1]
        boundary, body = encode_multipart(MultiDict({"csrf_token": token, **fields}))
        headers = self._headers() | {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self._keep_cookie(self.device.get(self._url(path), headers, "POST", body))

    def do(self, path, **fields):
        """Posts, expects success, and gives the next page's message."""
        reply = self.post(path, **fields)
        assert reply.status == 303, message(reply) or reply.status
        return message(self.get(reply.headers["Location"]))

    def sign_in(self, name=NAME, password=PASSWORD):
        if self.get(link := first_account_link(self.gateway)).status == 200:
            Staff(self.gateway).post(link, name=NAME, password=PASSWORD)
        reply = self.post("/sign-in", name=name, password=password)
        self.name = name
        return reply

    def make_group(self, *pupils, **settings):
        name = f"Class{next(_numbers)}"
        self.do("/groups/new", name=name, networks=" ".join(pupil.address for pupil in pupils), **settings)
        return name

    def make_teacher(self, *groups, name=None):
        """Signed in."""
        teacher = Staff(self.gateway)
        teacher.name = name or f"teacher{next(_numbers)}"
        invitation = self.post("/accounts", name=teacher.name, groups=list(groups))
        link = re.search(r'id="link" value="([^"]*)"', invitation.text)[1]
        assert teacher.post(link, password=PASSWORD).status == 303
        return teacher

    def _url(self, path):
        return path if "://" in path else self.gateway.admin_url + path

    def _headers(self):
        return {**BROWSER, "Cookie": self.cookie}

    def _keep_cookie(self, reply):
        self.cookie = reply.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        return reply


def administrator(gateway):
    staff = Staff(gateway)
    assert staff.sign_in().status == 303
    return staff


def ask(pupil, url, reason="For my homework"):
    """Gives the request's reference."""
    reply = pupil.ask(pupil.get(url), reason)
    assert reply.status == 303
    return reply.headers["Location"].rpartition("/")[2]
