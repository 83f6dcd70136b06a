"""A real Postfix, with the filter wired in as docs/mail.md says. It delivers to maildirs and nowhere else."""

import itertools
import os
import pwd
import shutil
import smtplib

from support.gateway import free_port
from support.needs import missing, program
from support.servers import Server, documented

MAIN = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = /dev/stdout
myhostname = mail.school.test
mydestination =
mynetworks = 127.0.0.1/32
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
alias_maps =
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
default_transport = error
relay_transport = error
in_flow_delay = 0
virtual_mailbox_domains = school.test
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = regexp:{{ {{/^(\\w+)@/ box/}} }}
virtual_alias_maps = regexp:{folder}/etc/aliases
virtual_uid_maps = static:{owner.pw_uid}
virtual_gid_maps = static:{owner.pw_gid}
"""
ALIASES = r"/^(\w+)\.and\.([a-z0-9-]+)@/ ${1}@school.test, ${2}@school.test" + "\n"
OWN_SERVICES = """
cleanup unix n - n - 0 cleanup
pickup unix n - n 60 1 pickup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
showq unix n - n - - showq
error unix - - n - - error
retry unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""
_numbers = itertools.count()


def new_address():
    return f"pupil{next(_numbers)}@school.test"


def alias(first, second):
    """An address that leads to both. A name with a hyphen has no mailbox."""
    return f"{first.partition('@')[0]}.and.{second}"


class Postfix(Server):
    def __init__(self, filter_port, return_port):
        self._postfix, self._postqueue = program("postfix"), program("postqueue")
        if os.geteuid():
            missing("only root can start Postfix")
        super().__init__()
        self.port, self.filter_port, self.return_port = free_port(), filter_port, return_port
        self._settings = self.folder / "etc"
        for name in ("etc", "queue", "mail"):
            (self.folder / name).mkdir()
        shutil.chown(self.folder / "mail", "nobody")
        ports = {"smtp inet": f"{self.port} inet", "10025": self.filter_port, "10026": self.return_port}
        (self._settings / "master.cf").write_text(OWN_SERVICES + documented("mail.md", "master.cf", ports))
        (self._settings / "main.cf").write_text(MAIN.format(folder=self.folder, owner=pwd.getpwnam("nobody")))
        (self._settings / "aliases").write_text(ALIASES)
        for file in self._settings.iterdir():
            os.utime(file, (0, 0))  # Postfix waits for a file that has only just been written
        self.command = [self._postfix, "-c", self._settings, "start-fg"]

    def stop(self):
        if self.process.poll() is None:
            self.run(self._postfix, "-c", self._settings, "abort")
        self.process.wait(30)

    def send(self, raw, *recipients, sender="someone@outside.test"):
        """From outside the school. Gives the first recipient, who is new unless named."""
        recipients = recipients or (new_address(),)
        with smtplib.SMTP("127.0.0.1", self.port, "outside.test", 60, ("127.0.0.9", 0)) as smtp:
            smtp.sendmail(sender, recipients, raw)
        return recipients[0]

    def inbox(self, recipient, notices=False):
        """Either the filter's own notices, or all else."""
        delivered = (file.read_bytes() for file in self.folder.glob("mail/box/new/*"))
        own = (raw for raw in delivered if f"Delivered-To: {recipient}\n".encode() in raw)
        return [raw for raw in own if (b"X-Poesia-Verdict: notice" in raw) == notices]

    def outcomes(self, recipient):
        """What its log says of each attempt to hand this recipient's mail to the filter."""
        lines = self.log.read_text(errors="replace").splitlines()
        own = (line for line in lines if f"to=<{recipient}>" in line and f":{self.filter_port}," in line)
        return [line.partition("status=")[2] for line in own]

    def retry(self):
        self.run(self._postqueue, "-c", self._settings, "-f")
