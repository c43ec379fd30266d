"""The browser's one way in. It serves OHIF, and passes /dicom-web and /orthanc on to Orthanc."""

import secrets
import socket
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .server import Orthanc
from .tools import OHIF

REPLACED = {
    "/app-config.js": (Path(__file__).parent / "app-config.js").read_bytes(),
    # OHIF's own fetches a script from the internet.
    "/init-service-worker.js": b"",
}
PER_CONNECTION = {"connection", "keep-alive", "transfer-encoding", "content-length"}


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, orthanc: Orthanc, *arguments: Any) -> None:
        self.orthanc = orthanc
        super().__init__(*arguments, directory=str(OHIF))

    def respond(self) -> None:
        given = self.headers.get("Authorization", "")
        if not secrets.compare_digest(given.encode(), self.orthanc.credentials["Authorization"].encode()):
            self.reply(HTTPStatus.UNAUTHORIZED, [("WWW-Authenticate", 'Basic realm="roirisk"')], b"")
        elif self.path.startswith(("/dicom-web/", "/orthanc/")):
            self.pass_on()
        elif self.path in REPLACED:
            self.reply(HTTPStatus.OK, [("Content-Type", "text/javascript")], REPLACED[self.path])
        else:
            if not Path(self.translate_path(self.path)).is_file():
                # OHIF does its own routing.
                self.path = "/index.html"
            super().do_GET()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def pass_on(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.orthanc.request(self.command, self.path.removeprefix("/orthanc"), body, dict(self.headers))
        headers = [(name, value) for name, value in reply.headers.items() if name.lower() not in PER_CONNECTION]
        self.reply(reply.status, headers, reply.body)

    def reply(self, status: int, headers: list[tuple[str, str]], body: bytes) -> None:
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", str(len(body)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Addresses can name patients, so none is logged."""


def viewer_path(orthanc: Orthanc, report: str) -> str:
    """The address at which OHIF opens this report."""
    tags = orthanc.call("GET", f"/instances/{report}/tags?simplify")
    query = {"StudyInstanceUIDs": tags["StudyInstanceUID"], "initialSeriesInstanceUID": tags["SeriesInstanceUID"]}
    return f"/viewer?{urlencode(query)}"


def serve(listener: socket.socket, orthanc: Orthanc) -> None:
    server = ThreadingHTTPServer(listener.getsockname(), partial(Handler, orthanc), bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    server.serve_forever()
