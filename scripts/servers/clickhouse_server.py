"""Serves ClickHouse's HTTP interface on loopback, for tests: clickhouse_server.py DIR PORT.

The engine is the real one, from chdb, which cannot listen itself. This file adds the part of the protocol that Atajo
uses, with the limits that a real server has by default. Unlike a real server, it sends a result only once it is whole.
"""

from __future__ import annotations

import base64
import os
import re
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

USER = "atajo"
MAX_FIELD_BYTES = 128 * 1024  # the setting http_max_field_value_size
DEFAULT_MAX_QUERY_BYTES = 256 * 1024  # the setting max_query_size

# The status for each code of an exception that does not get 500.
STATUSES = {
    47: HTTPStatus.NOT_FOUND,  # UNKNOWN_IDENTIFIER
    60: HTTPStatus.NOT_FOUND,  # UNKNOWN_TABLE
    62: HTTPStatus.BAD_REQUEST,  # SYNTAX_ERROR
    81: HTTPStatus.NOT_FOUND,  # UNKNOWN_DATABASE
    115: HTTPStatus.NOT_FOUND,  # UNKNOWN_SETTING
    159: HTTPStatus.REQUEST_TIMEOUT,  # TIMEOUT_EXCEEDED
    516: HTTPStatus.FORBIDDEN,  # AUTHENTICATION_FAILED
}


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, folder: str, port: int, password: str) -> None:
        self.folder = folder
        self.authorization = "Basic " + base64.b64encode(f"{USER}:{password}".encode()).decode()
        # The engine, with its background merges, runs for as long as any connection is open.
        self.engine = chdb.connect(folder)
        super().__init__(("127.0.0.1", port), Handler)


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if urlsplit(self.path).path in ("/", "/ping"):
            self.respond(HTTPStatus.OK, b"Ok.\n")
        else:
            self.respond(HTTPStatus.NOT_FOUND, b"There is no handle for this path\n")

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            self.close_connection = True
            return
        try:
            result = self.execute(body)
        except RuntimeError as error:
            code = re.match(r"Code: (\d+)", str(error))
            status = STATUSES.get(int(code[1]) if code else 0, HTTPStatus.INTERNAL_SERVER_ERROR)
            self.respond(status, f"{error}\n".encode())
        else:
            self.respond(HTTPStatus.OK, result)

    def execute(self, body: bytes) -> bytes:
        if self.headers.get("Authorization") != self.server.authorization:
            raise RuntimeError("Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
        fields = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        if any(len(value.encode()) > MAX_FIELD_BYTES for value in fields.values()):
            raise RuntimeError("Poco::Exception. Code: 1000, e.code() = 0, HTML Form Exception: Field value too long")

        # A real server reads this limit before it parses a query, so a SETTINGS clause cannot raise it.
        max_query_bytes = int(fields.pop("max_query_size", DEFAULT_MAX_QUERY_BYTES))
        query = fields.pop("query", "").encode()
        if len(query or body) > max_query_bytes:
            raise RuntimeError("Code: 62. DB::Exception: Max query size exceeded. (SYNTAX_ERROR)")

        parameters = {name.removeprefix("param_"): value for name, value in fields.items()}
        for name in fields:
            if not name.startswith("param_"):
                raise RuntimeError(f"Code: 115. DB::Exception: This server does not take {name}. (UNKNOWN_SETTING)")

        # Each request has a connection of its own, so that requests run at once and share no session.
        connection = chdb.connect(self.server.folder)
        try:
            statement = query + b"\n" + body if query else body
            return connection.query(statement.decode(), "TabSeparated", params=parameters).bytes()
        finally:
            connection.close()

    def respond(self, status: HTTPStatus, body: bytes) -> None:
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            self.close_connection = True
        if status != HTTPStatus.OK:
            print(body[:1000].decode(errors="replace").strip(), file=sys.stderr)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Logs nothing: respond logs the failures."""


if __name__ == "__main__":
    Server(sys.argv[1], int(sys.argv[2]), os.environ["CLICKHOUSE_PASSWORD"]).serve_forever()
