"""The tests find their servers on machines that are set up otherwise than CI's."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import docker

from servers import programs
from servers.base import docker_runs


def test_neither_mariadb_nor_an_old_mysql_hides_mysql(tmp_path):
    versions = {"a": "10.11.6-MariaDB", "b": "5.7.20", "c": "8.4.2"}
    for folder, version in versions.items():
        Path(folder).mkdir()
        Path(folder, "mysqld").write_text(f"#!/bin/sh\necho 'mysqld  Ver {version} for Linux'\n")
        Path(folder, "mysqld").chmod(0o755)
    path = os.pathsep.join(str(tmp_path / folder) for folder in versions)
    assert programs.on_path("mysqld", programs.COUNTING, path) == str(tmp_path / "c" / "mysqld")


class Engine(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"OK" if self.path.endswith("_ping") else b'{"ApiVersion": "1.44"}')


def test_docker_is_looked_for_in_the_current_context(tmp_path, monkeypatch):
    environment = {name: v for name, v in os.environ.items() if not name.startswith("DOCKER_")}
    monkeypatch.setattr(os, "environ", environment | {"DOCKER_CONFIG": str(tmp_path)})
    Path("config.json").write_text('{"currentContext": "colima"}')
    with HTTPServer(("127.0.0.1", 0), Engine) as engine:
        host = f"tcp://127.0.0.1:{engine.server_port}"
        folder = Path("contexts", "meta", hashlib.sha256(b"colima").hexdigest())
        folder.mkdir(parents=True)
        endpoints = {"docker": {"Host": host, "SkipTLSVerify": False}}
        context = {"Name": "colima", "Metadata": {}, "Endpoints": endpoints}
        (folder / "meta.json").write_text(json.dumps(context))
        assert docker.ContextAPI.get_context().Host == host
        threading.Thread(target=engine.serve_forever).start()
        try:
            assert docker_runs.__wrapped__()
        finally:
            engine.shutdown()
    assert os.environ["DOCKER_HOST"] == host
