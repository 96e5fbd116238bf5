"""Memory stays bounded at full size."""

import gzip
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from conftest import make_site
from harness import PATIENCE, eventually
from outsider import Outsider, dead_letters
from samples import MIB, connect, note, peak_memory, peak_memory_to_the_end
from services import DistributedSite

pytestmark = [pytest.mark.large, pytest.mark.thorough]
BACKLOG = 200_000
BOUND = 300 * MIB


def test_a_step_with_100000_outputs_stores_max_fanout_and_counts_the_rest(embedded):
    embedded.actor("spray", 'for i in range(100_000): emit({"dtype": "drop", "i": i, "text": "x" * 600})',
                   on=["new.note"], timeout=5 * PATIENCE)
    run = embedded.start("run", embedded.write("root", [note("n")]), "--max-fanout", 100)
    # The outputs are 60 MB as text.
    assert peak_memory_to_the_end(run) < 60 * MIB
    assert run.wait() == 3
    assert len(embedded.export("--dtype", "drop")) == 100
    assert "99,900 left out (fanout)" in embedded.cli("traces", "show", "n").stdout


def test_ingest_goes_on_in_bounded_memory_while_an_actor_is_stalled(embedded):
    embedded.actor("stalled", 'wait_for_file("never")', on=["new.note"], timeout=3600)
    embedded.actor("sentinel", on=["new.last"])
    with open(embedded.folder / "backlog", "w") as backlog:
        for i in range(BACKLOG):
            print(json.dumps(note(f"n{i}", text="x" * 600)), file=backlog)
        print(json.dumps(note("last", "last")), file=backlog)
    run = embedded.start("run", "backlog")
    eventually(lambda: embedded.calls("sentinel"), "the last input", 10 * PATIENCE)
    assert peak_memory(run) < 200 * MIB
    assert len(embedded.calls("stalled")) == 1
    run.kill()
    assert embedded.json("traces", "--root", f"n{BACKLOG - 1}")[0]["state"] == "running"

    export = embedded.start("export", stdout=subprocess.PIPE)
    peak = 0
    for count, _ in enumerate(export.popen.stdout, 1):
        peak = max(peak, peak_memory(export)) if count % 1000 == 0 else peak
    assert (export.wait(), count) == (0, BACKLOG + 1)
    assert 0 < peak < 100 * MIB


def large(identifier, kind="text"):
    """Of 3 MiB as text. Parsed, one of numbers is twelve times that."""
    value = b'"' + b"x" * 3 * MIB + b'"' if kind == "text" else b"[" + b"0," * (3 * MIB // 2) + b"0]"
    return b'{"_id": "%s", "dtype": "note", "value": %s}' % (identifier.encode(), value)


@pytest.fixture
def on_rabbitmq(tmp_path):
    """With SQLite, which takes large documents faster than CouchDB, and needs more memory."""
    made = DistributedSite(tmp_path, make_site("distributed", tmp_path).amqp_url, "")
    yield made
    made.close()


@pytest.mark.services
@pytest.mark.parametrize("kind, count", [("text", 120), ("numbers", 6), ("too large", 1)])
def test_a_backlog_of_large_messages_and_of_small_patches_to_them(on_rabbitmq, kind, count):
    outsider = Outsider(on_rabbitmq)
    outsider.listen("documents.ingest", "documents.ingest.#")
    ids = [f"n{i}" for i in range(count)]
    if kind == "too large":
        outsider.publish("documents.ingest.note", b"x" * 100 * MIB)
    for identifier in ids:
        outsider.publish("documents.ingest.note", large(identifier, "numbers" if kind == "numbers" else "text"))
    server = on_rabbitmq.serve()
    for identifier in ids:
        eventually(lambda: server.request("HEAD", f"/document/{identifier}").status == 200)
    if kind == "too large":
        (letter,) = dead_letters(server, 1)
        assert letter["cut"] and "max_document_bytes" in letter["message"]
    outsider.publish("documents.updated.note", *(note(identifier, seen=True) for identifier in ids))
    outsider.fence(server)
    assert peak_memory(server) < BOUND
    assert server.document(ids[-1])["seen"] and "lost RabbitMQ" not in server.log
    outsider.disconnect()


@pytest.mark.parametrize("request_line, body", [
    ("GET /documents", b""), ("GET /export", b""), ("GET /document/n0", b""), ("PATCH /document/n0", b"{}")])
def test_clients_that_do_not_read(embedded, request_line, body):
    embedded.cli("run", embedded.write("large", b"\n".join(large(f"n{i}") for i in range(6))))
    server = embedded.serve()
    sent = f"{request_line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    with ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(connect(server, sent, receive_buffer=4096))
        assert server.get("/ready") and server.post("/documents/bulk", [note("page", "page")])
        assert len(server.list("/documents", dtype="note")) == 6
    assert peak_memory(server) < BOUND


@pytest.mark.parametrize("kind", ["small", "text", "numbers", "gzip"])
def test_bulk_requests_at_once(embedded, kind):
    server = embedded.serve()

    def post(stem):
        if kind in ("text", "numbers"):
            lines = [large(f"{stem}{i}", kind) for i in range(10)]
        else:
            lines = [json.dumps(note(f"{stem}{i}", text="x" * 950)).encode() for i in range(30_000)]
        body, headers = b"\n".join(lines), {}
        if kind == "gzip":
            body, headers = gzip.compress(body, 1), {"Content-Encoding": "gzip"}
        return server.request("POST", "/documents/bulk", body, headers).json["succeeded"] == len(lines)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(post, "abcd"))
    assert peak_memory(server) < BOUND


def test_replaying_all_dead_letters_holds_one_at_a_time(embedded):
    count = 3000
    embedded.run([note(f"n{i}") for i in range(count)])
    embedded.run([note(f"n{i}", text="x" * 20_000) for i in range(count)], expect=None)
    replay = embedded.start("dead-letters", "replay", "--all", "--as-update", "--json")
    assert peak_memory_to_the_end(replay) < 80 * MIB
    assert (replay.wait(), replay.log.count('"updated"')) == (0, count)
    assert embedded.json("dead-letters") == []


@pytest.mark.parametrize("arguments, start, filler", [
    (["-"], b'{"dtype": "note"}\n{"text": "', b"x"), (["-"], b"\n", b"\0"), (["-"], b"\n[", b" "),
    (["--actor", "domain-enricher", "--targets", "-"], b"a.test\n", b"x")], ids=["text", "zeros", "spaces", "targets"])
def test_a_line_that_never_ends_is_refused(embedded, arguments, start, filler):
    run = embedded.start("run", *arguments, stdin=subprocess.PIPE, bufsize=0)
    with pytest.raises(BrokenPipeError):
        run.popen.stdin.write(start)
        for _ in range(200):
            run.popen.stdin.write(filler * MIB)
    assert run.wait() == 1
    assert re.search(r"standard input: line \d: .* past 128 MiB", run.log)
