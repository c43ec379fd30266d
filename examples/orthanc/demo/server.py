"""A real Orthanc with the plugin, and a client for it."""

import base64
import io
import json
import secrets
import socket
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any, Self, TypeVar

from pydicom import Dataset

from .tools import DICOMWEB, ORTHANC, PLUGIN

T = TypeVar("T")
USER = "demo"
LOOPBACK = "127.0.0.1"


def wait_for(find: Callable[[], T | None], what: str, seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return found


def basic_credentials(password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{USER}:{password}".encode()).decode()}


def require_private_network() -> None:
    links = json.loads(subprocess.check_output(["ip", "-json", "link", "show"]))
    if any("UP" in link["flags"] and "LOOPBACK" not in link["flags"] for link in links):
        raise RuntimeError("Orthanc would listen on the network; run this through isolated.sh")


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class Orthanc:
    """It runs inside a `with`, and keeps its data in `folder`. `settings` are added to its configuration."""

    def __init__(self, folder: Path, **settings: Any) -> None:
        require_private_network()
        with socket.create_server((LOOPBACK, 0)) as spare:
            self.port: int = spare.getsockname()[1]
        self.password = secrets.token_urlsafe(12)
        self.credentials = basic_credentials(self.password)
        self.log = folder / "orthanc.log"
        self.configuration = folder / "orthanc.json"
        defaults = {
            "Name": "roirisk",
            "HttpPort": self.port,
            "DicomServerEnabled": False,
            "AuthenticationEnabled": True,
            "RegisteredUsers": {USER: self.password},
            "StorageDirectory": str(folder / "storage"),
            "SyncStorageArea": False,
            "Plugins": [str(PLUGIN), str(DICOMWEB)],
            "DicomWeb": {"Enable": True, "Root": "/dicom-web/"},
        }
        self.configuration.write_text(json.dumps(defaults | settings, indent=2))

    def __enter__(self) -> Self:
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([ORTHANC, self.configuration], stdout=log, stderr=log)
        try:
            wait_for(self.has_started, "Orthanc to start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def has_started(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"Orthanc stopped:\n{self.log.read_text()}")
        return "Orthanc has started" in self.log.read_text()

    def request(self, method: str, path: str, body: bytes = b"", headers: dict[str, str] | None = None) -> Reply:
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=300)) as connection:
            connection.request(method, path, body, self.credentials if headers is None else headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def call(self, method: str, path: str, body: bytes = b"") -> Any:
        reply = self.request(method, path, body)
        if reply.status != 200:
            raise RuntimeError(f"{method} {path} gave {reply.status}: {reply.body!r}")
        return reply.json()

    def upload(self, instances: Iterable[Dataset]) -> dict[str, str]:
        """Gives Orthanc's identifiers of the last instance: ID, ParentSeries and ParentStudy."""
        stored: dict[str, str] = {}
        for instance in instances:
            file = io.BytesIO()
            instance.save_as(file, enforce_file_format=True)
            stored = self.call("POST", "/instances", file.getvalue())
        return stored
