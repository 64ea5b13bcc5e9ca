"""The real server on loopback, asked in ways that its own page never would."""

import http.client
import json
import re
import signal
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from clustervet.cli import main
from clustervet.files.limits import MAX_UNPACKED

pytestmark = pytest.mark.slow
HEART = Path(__file__).parents[2] / "examples" / "heart.csv"


def ask(server, path="/", body=None, query=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    target = f"{path}?{server.query if query is None else query}"
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", target, body, headers)
    response = connection.getresponse()
    response.content = response.read()
    connection.close()
    return response


def viewed(server, state):
    return json.loads(ask(server, "/view", {"state": state}).content.splitlines()[-1])


def uploaded(server, content, name="a.csv"):
    return json.loads(ask(server, "/files", content, f"{server.query}&name={name}").content)


def test_the_address_is_on_loopback_with_a_fresh_token(server, start):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{43}", server.address)
    assert ask(server).status == 200
    assert start("--no-browser").query != server.query


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_listens_on_127_0_0_1_only(server):
    tables = Path("/proc/net").glob("tcp*")
    lines = [line.split() for table in tables for line in table.read_text().splitlines()]
    ours = [
        line[1] for line in lines if line[1].endswith(f":{server.port:04X}") and line[3] == "0A"
    ]
    assert ours == [f"0100007F:{server.port:04X}"]


@pytest.mark.parametrize("query", ["", "token=", "token=x", "token=%C3%A9", "ticket=", "ticket=x"])
@pytest.mark.parametrize(
    ("path", "body"), [("/", None), ("/static/app.js", None), ("/files", b"a"), ("/other", None)]
)
def test_nothing_is_served_without_the_token(server, path, body, query):
    response = ask(server, path, body, query)
    assert response.status == 403
    assert server.query.removeprefix("token=").encode() not in response.content


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "example.test:{port}"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_another_host_or_origin_is_refused_despite_the_token(server, headers):
    headers = {name: value.format(port=server.port) for name, value in headers.items()}
    assert ask(server, **headers).status == 403
    assert ask(server, "/files", b"a,b", **headers).status == 403


def test_every_answer_forbids_inline_code_and_caching(server):
    for response in ask(server), ask(server, query=""), ask(server, "/missing"):
        policy = response.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert response.getheader("Cache-Control") == "no-store"


def test_a_path_is_never_read(server):
    assert "no longer holds" in viewed(server, {"table": {"file": str(HEART)}})["problem"]
    table = uploaded(server, b"", name=str(HEART))
    assert "heart.csv is empty" in viewed(server, {"table": table})["problem"]
    assert ask(server, "/static/../guard.py").status == 404
    state = {"table": table, "settings": {"annotations": str(HEART)}}
    assert ask(server, "/view", {"state": state}).status == 400


@pytest.mark.parametrize("body", [b"", b"[", b"[]", b'{"state": {"table": 1}}', b"[" * 10**5])
def test_a_malformed_request_is_refused(server, body):
    assert ask(server, "/view", body).status == 400


def test_a_file_past_the_limit_is_refused_before_it_is_sent(server):
    assert ask(server, "/files", b"", Content_Length=str(MAX_UNPACKED + 1)).status == 413


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(server):
    sent = 0

    def blocks():
        nonlocal sent
        while sent < 200:
            sent += 1
            yield b" " * 2**20

    with pytest.raises(ConnectionError):
        ask(server, "/view", blocks())
    assert 16 <= sent < 60


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_nothing_is_left_on_disk(start, ending):
    server = start("--no-browser")
    state = {"table": uploaded(server, HEART.read_bytes())}
    for kind in "workbook", "full-report", "model":
        assert ask(server, f"/download/{kind}", {"state": state}).status == 200
    server.process.send_signal(ending)
    server.process.wait(30)
    assert list(server.folder.iterdir()) == []


def test_the_browser_is_given_an_address_that_works_once(start, tmp_path):
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(f'#!/bin/sh\necho "$1" > {seen}.part && mv {seen}.part {seen}\n')
    browser.chmod(0o755)
    server = start(BROWSER=str(browser))
    deadline = time.monotonic() + 60
    while not seen.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    query = urlsplit(seen.read_text().strip()).query
    assert query.startswith("ticket=")
    assert ask(server, query=query).getheader("Location") == server.address
    assert ask(server, query=query).status == 403


def test_a_busy_port_and_a_missing_file_are_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert main(["app", "--no-browser", "missing.csv"]) == 2
    printed = capsys.readouterr()
    assert "Cannot use port" in printed.err
    assert "File not found" in printed.err
    assert printed.out == ""
