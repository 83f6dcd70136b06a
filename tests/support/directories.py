"""Debian's slapd, and an OpenID provider that is not ours, both on loopback."""

import contextlib
import logging
import ssl
import threading

import ldap3
import oidc_provider_mock
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from werkzeug.serving import make_server

from support.gateway import free_port
from support.needs import program
from support.servers import Server

SUFFIX = "dc=school,dc=test"
PUPILS, MANAGER, SECRET = f"ou=pupils,{SUFFIX}", f"cn=manager,{SUFFIX}", "the manager's password"
CONFIGURATION = """
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
allow bind_anon_dn
TLSCertificateFile {folder}/server.pem
TLSCertificateKeyFile {folder}/server.pem
database mdb
dbnosync
directory {folder}
suffix "{suffix}"
rootdn "{manager}"
rootpw "{secret}"
overlay memberof
"""

# The provider still reads these where Authlib had them before 1.10.
for moved in ("redirect_uri", "data"):
    setattr(FlaskOAuth2Request, moved, property(lambda request, name=moved: getattr(request.payload, name)))


class Slapd(Server):
    """Like Active Directory, it accepts a name with an empty password as an anonymous sign-in."""

    def __init__(self, certificate):
        super().__init__()
        self.port, self.tls_port = free_port(), free_port()
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        file = self.folder / "slapd.conf"
        file.write_text(
            CONFIGURATION.format(folder=self.folder, suffix=SUFFIX, manager=MANAGER, secret=SECRET)
        )
        addresses = f"ldap://127.0.0.1:{self.port} ldaps://127.0.0.1:{self.tls_port}"
        self.command = [program("slapd"), "-d", "0", "-f", file, "-h", addresses]

    def __enter__(self):
        super().__enter__()
        with self.managed() as directory:
            directory.add(SUFFIX, ["dcObject", "organization"], {"o": "School"})
            directory.add(PUPILS, "organizationalUnit")
        return self

    def managed(self):
        return ldap3.Connection(f"ldap://127.0.0.1:{self.port}", MANAGER, SECRET, raise_exceptions=True)

    def add_pupils(self, *names, **attributes):
        """Each has the password "pässword of NAME"."""
        with self.managed() as directory:
            for name in names:
                own = {"cn": f"Pupil {name}", "sn": name, "userPassword": f"pässword of {name}".encode()}
                directory.add(f"uid={name},{PUPILS}", "inetOrgPerson", own | attributes)

    def set_group(self, group, *names):
        with self.managed() as directory:
            dn = f"cn={ldap3.utils.dn.escape_rdn(group)},{SUFFIX}"
            with contextlib.suppress(ldap3.core.exceptions.LDAPNoSuchObjectResult):
                directory.delete(dn)
            if names:
                directory.add(dn, "groupOfNames", {"member": [f"uid={name},{PUPILS}" for name in names]})


class Provider:
    """Its tokens pass through `meddle`, which a test may replace."""

    def __init__(self, certificate):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.app, self.port = oidc_provider_mock.app(require_nonce=True), free_port()
        self.url, self.tls = f"https://127.0.0.1:{self.port}", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(self.tls)
        issue = self.app.view_functions[
            name := next(each for each in self.app.view_functions if "issue_token" in each)
        ]
        self.meddle = lambda issue: issue()
        self.app.view_functions[name] = lambda: self.meddle(issue)

    def __enter__(self):
        self.server = make_server("127.0.0.1", self.port, self.app, threaded=True, ssl_context=self.tls)
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def set_claims(self, subject, **claims):
        assert self.app.test_client().put(f"/users/{subject}", json=claims).status_code < 300
