import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest


@dataclass
class Server:
    """The real command, with a home, a working folder and a temporary folder of its own."""

    process: subprocess.Popen
    address: str
    folder: Path

    @property
    def port(self):
        return urlsplit(self.address).port

    @property
    def query(self):
        return urlsplit(self.address).query


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    started = []

    def start(*arguments, **environment):
        folder = tmp_path_factory.mktemp("server")
        process = subprocess.Popen(
            [sys.executable, "-m", "clustervet", "app", *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)} | environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return Server(process, process.stdout.readline().strip(), folder)

    yield start
    for process in started:
        process.terminate()
        process.communicate(timeout=30)


@pytest.fixture(scope="module")
def server(start):
    return start("--no-browser")
