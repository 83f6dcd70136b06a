"""A web server on loopback that sends whatever a test publishes."""

import contextlib
import itertools
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

_numbers = itertools.count()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers))
        route = self.server.routes.get(
            self.path.partition("?")[0], lambda request: request.send(b"missing", 404)
        )
        with contextlib.suppress(ConnectionError):
            route(self)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def send(self, body, status=200, headers=None):
        self.start(status, {"Content-Length": len(body), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def chunk(self, piece):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def log_message(self, *_):
        pass


class Origin(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, certificate=None, host="127.0.0.1", port=0):
        super().__init__((host, port), Handler)
        self.routes, self.seen = {}, []
        self.scheme = "https" if certificate else "http"
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(tls)
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # clients hang up on purpose

    def route(self, respond, host="origin.test", path=None):
        path = path or f"/page/{next(_numbers)}"
        self.routes[path] = respond
        return f"{self.scheme}://{host}:{self.server_port}{path}"

    def publish(self, body, content_type="text/html; charset=utf-8", headers=None, status=200, **where):
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": content_type, **(headers or {})}
        return self.route(lambda request: request.send(body, status, headers), **where)

    def publish_raw(self, *pieces, closes=True, **where):
        """The reply's very bytes, head and all."""

        def respond(request):
            for piece in pieces:
                request.wfile.write(piece)
            request.close_connection = closes

        return self.route(respond, **where)

    def requests_for(self, url):
        path = "/" + url.split("/", 3)[3].partition("?")[0]
        return [request for request in self.seen if request.path.partition("?")[0] == path]
