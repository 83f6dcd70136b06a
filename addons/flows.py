"""What the addons note on a flow, and the translation between mitmproxy's messages and ours."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from mitmproxy import connection, http
from mitmproxy.net.http import url
from werkzeug.wrappers import Response

from poesia.core.address import canonical_host
from poesia.core.messages import HeaderChanges, Visit
from poesia.core.school import Client
from poesia.engine.admission import Admission
from poesia.webadmin.pupil.refusals import notice


@dataclass
class Notes:
    visit: Visit | None = None  # set once the guard has let the request by
    filters: list[str] = field(default_factory=list)
    admission: Admission | None = None
    own_response: http.Response | None = None
    asked_range: str = ""  # of a document that is being fetched whole instead
    asks_again: bool = False


def notes_on(flow: http.HTTPFlow) -> Notes:
    notes: Notes = flow.metadata.get("poesia") or flow.metadata.setdefault("poesia", Notes())
    return notes


@dataclass
class ConnectionNotes:
    user: str = ""
    is_tunnel: bool = False


_connections: WeakKeyDictionary[connection.Client, ConnectionNotes] = WeakKeyDictionary()


def about(client: connection.Client) -> ConnectionNotes:
    return _connections.setdefault(client, ConnectionNotes())


def client_of(client: connection.Client) -> Client:
    return Client(canonical_host(client.peername[0]), about(client).user)


def origin(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{url.hostport(scheme, f'[{host}]' if ':' in host else host, port)}"


def visit_of(flow: http.HTTPFlow, host: str) -> Visit:
    request = flow.request
    path = request.data.path.decode(errors="replace")
    address = origin(request.scheme, host, request.port) + (path if path.startswith("/") else "/")
    return Visit(client_of(flow.client_conn), address, plain(request.headers), request.method)


def plain(headers: http.Headers) -> dict[str, str]:
    """mitmproxy's headers are searched anew at every look-up."""
    joined: dict[str, str] = {}
    for raw_name, raw_value in headers.fields:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return joined


def change(headers: http.Headers, changes: HeaderChanges) -> None:
    for name, value in changes.items():
        headers.set_all(name, [] if value is None else [value])


def tell(flow: http.HTTPFlow, topic: str, detail: str = "") -> None:
    answer(flow, notice(topic, detail, flow.request.headers.get("accept-language", "")))


def as_mitmproxys(response: Response) -> http.Response:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.headers]
    return http.Response.make(response.status_code, response.get_data(), headers)


def answer(flow: http.HTTPFlow, response: Response) -> None:
    """Reply in the gateway's own name."""
    flow.response = notes_on(flow).own_response = as_mitmproxys(response)
    flow.request.stream = False
    if flow.request.method == "HEAD":
        flow.response.raw_content = b""
