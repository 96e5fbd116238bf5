"""A store of format 1 opens whole, and its work goes on."""

import http.client
import http.server
import itertools
import resource
import subprocess
import threading
import urllib.parse
from contextlib import contextmanager

import pytest
from format_1 import OLD_BINARY, make_old_store, serve_old
from harness import PATIENCE, eventually
from samples import inputs_of, node, node_id, node_names, walked
from services import COUCHDB_URL
from stores import database_of


def check_upgraded(site, seen):
    stored = {document["_id"]: document for document in seen["documents"]}
    assert site.export() == stored
    assert (site.json("dead-letters"), site.json("events")) == (seen["dead-letters"], seen["events"])
    traces = {trace["id"]: trace for trace in site.json("traces")}
    for old in seen["traces"]:
        new = traces.pop(old["id"])
        waits = old["root_id"] == node_id("waiter")
        assert len(new.pop("waiting_on")) == waits
        root = stored.get(old["root_id"], {})
        named = {key: root[key] for key in ("target", "actor")} if root.get("dtype") == "target" else {}
        assert new == {**old, **named, "state": "running" if waits else old["state"]}
    assert not traces

    def origins(identifier):
        return sorted((o["supplied"], o.get("rests_on")) for o in site.json("why", identifier)["origins"])
    assert origins(node_id("a")) == [(False, node_id("done")), (False, node_id("sharer"))]
    assert (origins("found"), origins("orphan"), origins("n")) == ([(False, "n")], [(True, None)], [(True, None)])
    assert node_names(site.export("--trace", node_id("sharer")).values()) == ["a", "b", "sharer"]
    assert len(site.json("why", "found")["chains"]) == 2

    site.write("mended", "")
    server = site.serve()
    for root in node_id("busy"), node_id("waiter"), node_id("queued"), "retried":
        assert server.ended(root)["state"] == "complete"
    assert walked(site) == ["g", "h", "held", "queued"]
    assert [schedule["id"] for schedule in server.list("/schedules")] == ["hourly"]
    assert server.trace_of("far")["state"] == "running" and "far" not in inputs_of(site, "ticker")
    return server


def test_all_that_was_stored_is_there_and_all_work_goes_on(site):
    server = check_upgraded(site, make_old_store(site))
    (letter,) = (letter for letter in server.list("/dead-letters") if "broken" in letter["message"])
    server.post(f"/dead-letters/{letter['id']}/replay")
    anew = server.request("POST", "/new/document/node", node("gone")).headers["Starflow-Trace"]
    assert site.json("traces", "wait", anew)["counts"]["done"] == 1
    for name in "cut", "off":
        server.post(f"/traces/{server.trace_of(node_id(name))['id']}/continue", {"max_depth": 8})
    assert {server.ended(node_id(name))["state"] for name in ("broken", "cut", "off")} == {"complete"}
    assert walked(site) == ["broken", "c", "d", "e", "f", "g", "gone", "h", "held", "off", "queued"]

    site.write("graph.json", '{"late": ["a"]}')
    server.post("/new/document/node", node("late"))
    assert server.ended(node_id("late"))["counts"]["shared"] == 1
    assert server.request("POST", "/new/document/note", {"_id": "n"}).headers["Starflow-Outcome"] == "duplicate"


def test_an_upgrade_that_is_cut_off_at_any_write_of_sqlites_is_finished(embedded):
    seen = make_old_store(embedded)
    with database_of(embedded) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for cuts, size in enumerate(itertools.count(32768, 8192)):
        done = subprocess.run(embedded.command("dead-letters"), cwd=embedded.folder, capture_output=True,
                              timeout=PATIENCE,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
        if done.returncode == 0:
            break
        assert cuts < 200, done.stderr
    assert cuts > 5
    check_upgraded(embedded, seen)


@contextmanager
def couchdb_that_kills(after_writes, victims):
    """A proxy's URL. Once that many writes have landed, it kills the last of the victims before it hears."""
    real = urllib.parse.urlsplit(COUCHDB_URL)
    writes = itertools.count(1)

    class Handler(http.server.BaseHTTPRequestHandler):
        def forward(self):
            connection = http.client.HTTPConnection(real.hostname, real.port, timeout=PATIENCE)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection.request(self.command, self.path, sent, self.headers)
            reply = connection.getresponse()
            body = reply.read()
            connection.close()
            if (self.command == "PUT" or self.path.endswith("_bulk_docs")) and next(writes) == after_writes:
                return eventually(lambda: victims)[-1].kill()
            self.send_response(reply.status)
            for name in "Content-Type", "Set-Cookie":
                self.send_header(name, reply.getheader(name, ""))
            self.end_headers()
            self.wfile.write(body)
        do_GET = do_POST = do_PUT = forward

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield COUCHDB_URL.replace(f"{real.hostname}:{real.port}", f"127.0.0.1:{proxy.server_port}")
        finally:
            proxy.shutdown()


def test_an_upgrade_that_is_killed_after_any_write_of_couchdbs_is_finished(distributed):
    seen = make_old_store(distributed)
    kills = 0
    # Some writes are made again by each try, so every other try gets one further.
    for kills in range(40):
        victims = []
        with couchdb_that_kills(1 + kills // 2, victims) as url:
            command = [url if word == COUCHDB_URL else word for word in distributed.command("dead-letters")]
            victims.append(subprocess.Popen(command, cwd=distributed.folder))
            if victims[-1].wait(PATIENCE) == 0:
                break
    assert 5 < kills < 39
    check_upgraded(distributed, seen)


def test_it_refuses_to_upgrade_a_file_that_another_process_has_open(embedded):
    seen = make_old_store(embedded)
    with database_of(embedded) as database:
        database.execute("SELECT count(*) FROM steps").fetchall()
        assert "old release is still running" in embedded.cli("serve", expect=2).stderr
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    check_upgraded(embedded, seen)


def test_it_refuses_to_upgrade_while_a_server_consumes_from_the_broker(distributed, outsider):
    make_old_store(distributed)
    outsider.channel.queue_declare("starflow.hand-off", durable=True)
    outsider.channel.basic_consume("starflow.hand-off", lambda *delivery: None)
    assert "old release is still running" in distributed.cli("serve", expect=2).stderr
    without_broker = distributed.cli("export", *distributed.flags[2:], bare=True, expect=2)
    assert "format 1; add --amqp" in without_broker.stderr


@pytest.mark.skipif(not OLD_BINARY, reason="scripts/check-upgrade builds the old release")
def test_the_two_releases_refuse_each_other(site):
    make_old_store(site)
    old = serve_old(site)
    assert "old release is still running" in site.cli("serve", expect=2).stderr
    old.post("/new/document/page", {"_id": "still-served"})
    assert old.stop() == 0
    assert "still-served" in site.export()
    with pytest.raises(AssertionError, match="format 2"):
        serve_old(site)


def test_what_the_old_release_derived_can_be_retracted(site):
    make_old_store(site)
    before = site.export()
    parents = {document["extensions"]["star_server"]["parent_id"]: identifier
               for identifier, document in sorted(before.items())
               if "extensions" in document and document["extensions"]["star_server"].get("parent_id") in before}
    parent, child = min(parents.items())
    done = site.json("retract", parent)
    assert not {parent, child} & set(site.export())
    site.cli("restore", done["id"])
    assert set(site.export()) == set(before)
