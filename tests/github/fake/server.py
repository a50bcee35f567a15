"""HTTP for the fake."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.github.fake.rest import Refusal


class Call:
    hub = token = repo = None

    def __init__(self, method, target, headers, body):
        parts = urlsplit(target)
        self.method, self.path, self.query = method, unquote(parts.path), dict(parse_qsl(parts.query))
        self.headers, self.body, self.reply_headers = headers, body, {}

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def json(self):
        return json.loads(self.body) if self.body else None

    def page(self, items):
        size, number = min(int(self.query.get("per_page", 30)), self.hub.page_size), int(self.query.get("page", 1))
        if len(items) > size * number:
            onward = urlencode(self.query | {"page": number + 1})
            self.reply_headers["Link"] = f'<{self.hub.url}{self.path}?{onward}>; rel="next"'
        return items[size * (number - 1) : size * number]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _read(self, size):
        """As any real server, it drops a request whose client was killed before it had sent all of it."""
        if len(content := self.rfile.read(size)) < size:
            raise ConnectionAbortedError
        return content

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while chunk := self._read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += chunk
        return body

    def _respond(self):
        call = Call(self.command, self.path, self.headers, self._body())
        try:
            status, reply = self.server.answer(call)
        except Refusal as refusal:
            status, reply, call.reply_headers = refusal.status, {"message": refusal.message}, dict(refusal.headers)
        if not isinstance(reply, bytes):
            reply = b"" if reply is None else json.dumps(reply).encode()
            call.reply_headers["Content-Type"] = "application/json; charset=utf-8"
        self.send_response(status)
        for name, value in (call.reply_headers | {"Content-Length": len(reply)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _respond

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A client that was killed is no fault of the server's."""


def serve(answer):
    server = Server(("127.0.0.1", 0), Handler)
    server.answer = answer
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    return server
