"""Who is at the device, by proxy sign-in."""

import asyncio
import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from mitmproxy import http
from mitmproxy.proxy.mode_specs import TransparentMode
from mitmproxy.utils.htpasswd import HtpasswdFile
from werkzeug.datastructures import Authorization

from poesia.addons.flows import about, origin, tell
from poesia.core.address import host_of
from poesia.core.errors import PoesiaError
from poesia.core.people import bare_name
from poesia.engine.gate import Gate
from poesia.webadmin.responder import Responder

log = logging.getLogger(__name__)


class Passwords(Protocol):
    async def signed_in(self, name: str, password: str) -> str: ...


class Users:
    """An htpasswd file, read again when it changes. bcrypt is slow, so a right password is checked once."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._checker = ThreadPoolExecutor(1)
        self._read()

    async def signed_in(self, name: str, password: str) -> str:
        """The name as the file has it, with or without the domain that was typed. Empty if it is refused."""
        for spelling in dict.fromkeys((name, bare_name(name))):
            if await self._accept(spelling, password):
                return spelling.casefold()
        return ""

    async def _accept(self, name: str, password: str) -> bool:
        try:
            if self._file.stat().st_mtime_ns != self._changed:
                self._read()
        except (OSError, PoesiaError) as error:
            log.warning("%s. The last good file holds.", error)
        digest, accepted = hashlib.sha256(f"{name}:{password}".encode()).digest(), self._accepted
        if digest not in accepted and await asyncio.wrap_future(
            self._checker.submit(self._check, name, password)
        ):
            accepted.add(digest)
        return digest in accepted

    def _check(self, name: str, password: str) -> bool:
        try:
            return self._passwords.check_password(name, password)
        except ValueError:  # longer than bcrypt takes
            return False

    def _read(self) -> None:
        try:
            self._changed = self._file.stat().st_mtime_ns
            self._passwords = HtpasswdFile(self._file.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "make each line with htpasswd -B"
            raise PoesiaError(f"proxy-users: {self._file} cannot be read: {cause}") from error
        self._accepted: set[bytes] = set()


class SignIn:
    def __init__(self, gate: Gate, responder: Responder) -> None:
        self._gate = gate
        self._responder = responder
        settings = gate.engine.settings
        self._users: list[Passwords] = [Users(settings.proxy_users)] if settings.proxy_users else []
        if settings.ldap_url:
            from poesia.directory.passwords import DirectoryPasswords  # its library is an extra

            self._users.append(
                DirectoryPasswords(settings, gate.school.database, lambda: gate.school.current)
            )

    async def http_connect(self, flow: http.HTTPFlow) -> None:
        address = origin("https", flow.request.host, flow.request.port)
        # The devices' own services, which are left undecrypted, cannot answer a sign-in.
        await self._identify(
            flow, address, is_optional=self._gate.school.current.is_undecrypted(host_of(address))
        )

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        if self._users and isinstance(flow.client_conn.proxy_mode, TransparentMode):
            return  # the browser does not know that there is a proxy to sign in to
        if not (self._users and about(flow.client_conn).user):
            await self._identify(flow, origin(request.scheme, request.host, request.port))

    async def _identify(self, flow: http.HTTPFlow, address: str, is_optional: bool = False) -> None:
        if not self._users:  # mitmdump's own --proxyauth may have run
            about(flow.client_conn).user = flow.metadata.get("proxyauth", ("",))[0].casefold()
            return
        if flow.response:
            return
        tell(flow, "sign-in")  # first, so that it stands if anything below fails
        given = Authorization.from_header(flow.request.headers.get("proxy-authorization"))
        if given and given.username:
            about(flow.client_conn).user = await self._signed_in(given.username, given.password or "")
        if about(flow.client_conn).user or is_optional or self._responder.app_for(address):
            flow.response = None

    async def _signed_in(self, name: str, password: str) -> str:
        for users in self._users:
            if user := await users.signed_in(name, password):
                school = self._gate.school
                if not isinstance(users, Users) and user not in school.current.members:
                    await school.refresh()  # the directory's newcomer has only just been given a group
                    return user if user in school.current.members else ""
                return user
        return ""
