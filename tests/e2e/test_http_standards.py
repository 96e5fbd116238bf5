"""What HTTP/1.1 asks of a server, and that no client shuts others out."""

import gzip
import http.client
import json
import zlib
from contextlib import ExitStack

import pytest
from samples import MIB, connect, note, post_head


def ask(server, sent):
    with connect(server, sent) as connection:
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, response.read()


@pytest.mark.parametrize("sent, status", [
    (b"GET http://127.0.0.1/health HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", 200),
    (b"GET HTTP://localhost:80 HTTP/1.1\r\nHost: elsewhere.example\r\n\r\n", 200),
    (b"GET http://localhost/documents?limit=0 HTTP/1.1\r\nHost: localhost\r\n\r\n", 400),
    (b"GET http://elsewhere.example/health HTTP/1.1\r\nHost: localhost\r\n\r\n", 403),
    (b"\r\nGET /health HTTP/1.1\r\nHost: localhost\r\n\r\n", 200),
    (b"GET /health HTTP/1.1\r\n\r\n", 400),
    (b"GET /health HTTP/1.0\r\n\r\n", 200),
], ids=["absolute", "absolute beats Host", "absolute with a query", "absolute and foreign", "blank line", "no Host",
        "no Host in 1.0"])
def test_the_forms_of_a_request(embedded, sent, status):
    assert ask(embedded.serve(), sent)[0] == status


def test_allow_lists_head(embedded):
    assert embedded.serve().request("PUT", "/document/n").headers["Allow"] == "PATCH, GET, HEAD, DELETE"


def test_a_compressed_body_is_read_within_the_limit(embedded):
    embedded.config["limits"] = {"max_request_bytes": 100_000}
    server = embedded.serve()

    def post(body, coding="gzip", path="/documents/bulk"):
        return server.request("POST", path, body, {"Content-Encoding": coding})

    one, two, three, four = (json.dumps(note(f"n{i}")).encode() + b"\n" for i in range(4))
    assert post(gzip.compress(one), path="/new/document/note").json["_id"] == "n0"
    assert post(gzip.compress(two) + gzip.compress(three), "GZIP").json["succeeded"] == 2
    assert post(zlib.compress(four), "deflate").json["succeeded"] == 1
    assert post(gzip.compress(one + b" " * (100_000 - len(one)))).status == 200
    assert post(gzip.compress(one + b" " * (100_001 - len(one)))).status == 413
    for broken in one, gzip.compress(one)[:-9]:
        assert "not gzip" in post(broken).json["msg"]
    assert post(one, "br").status == 415
    assert post(one, "utf-8").status == 200


@pytest.mark.parametrize("count, sent", [
    (700, b""), (700, b"GET /health HTT"), (700, post_head(100) + b"{"), (5, post_head(33_000_000) + b"["),
    (5, post_head(33_000_000) + b" " * 9 * MIB),
], ids=["idle", "half a header", "half a body", "announced", "half of a large body"])
def test_clients_that_stop_shut_nobody_out(embedded, count, sent):
    server = embedded.serve()
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(connect(server, sent))
        assert server.get("/health")
        assert server.post("/new/document/note", note("small"))
        assert server.post("/documents/bulk", [note(f"n{i}", text="x" * 3 * MIB) for i in range(3)])["succeeded"] == 3


def test_the_longest_idle_connection_is_closed_first(embedded):
    server = embedded.serve()
    with ExitStack() as stack:
        used, unused, *_ = [stack.enter_context(connect(server)) for _ in range(511)]
        assert server.get("/health")
        health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
        used.sendall(health)
        assert used.recv(1000).startswith(b"HTTP/1.1 200")
        for _ in range(5):
            stack.enter_context(connect(server))
        assert unused.recv(1) == b""
        used.sendall(health)
        assert used.recv(1000).startswith(b"HTTP/1.1 200")
