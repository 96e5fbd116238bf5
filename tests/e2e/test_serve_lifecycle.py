"""Start-up errors, SIGTERM, backups and a full disk."""

import resource
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from itertools import count

import pytest
from harness import eventually

ANY_PORT = ["--listen", "127.0.0.1:0"]


@pytest.mark.parametrize("config, flags, cause", [
    ({"limits": {"max_dept": 1}}, [], "max_dept"),
    ({"retry": {"attempts": "many"}}, [], "attempts"),
    ({"actors": {"ghost": {"command": ["./no-such-program"]}}}, [], "no-such-program"),
    ({}, ["--enable", "ghost"], "ghost"),
    ({}, ["--listen", "5000"], "HOST:PORT"),
    ({}, ["--listen", "127.0.0.1:70000"], "HOST:PORT"),
    ({}, ["--schema", "missing.json"], "missing.json"),
    ({}, ["--schema", "unsupported.json"], "unevaluatedItems"),
    ({}, ["--data", "unsupported.json"], "--data"),
    ({}, ["--allow", "192.0.2.0/33"], "192.0.2.0/33"),
])
def test_start_up_fails_and_says_what_to_fix(embedded, config, flags, cause):
    embedded.config = config
    embedded.write("unsupported.json", '{"unevaluatedItems": false}')
    failed = embedded.cli("serve", *ANY_PORT, *flags, expect=2)
    assert cause in failed.stderr and "listening" not in failed.stderr and failed.stdout == ""


def test_a_port_in_use_and_a_newer_data_format_are_start_up_errors(embedded):
    server = embedded.serve()
    taken = embedded.cli("serve", "--listen", f"127.0.0.1:{server.port}", "--data", "second", expect=2)
    assert f"port {server.port}" in taken.stderr and "in use" in taken.stderr
    assert server.stop() == 0
    with closing(sqlite3.connect(embedded.folder / "starflow-data" / "starflow.db")) as database:
        database.execute("PRAGMA user_version = 999")
    assert "format 999" in embedded.cli("serve", *ANY_PORT, expect=2).stderr


def test_flags_beat_the_environment_which_beats_the_file(embedded):
    embedded.config["data"] = "from-file"
    variable = {"STARFLOW_DATA": "from-variable"}
    for flags, env, folder in [([], {}, "from-file"), ([], variable, "from-variable"),
                               (["--data", "from-flag"], variable, "from-flag")]:
        assert folder in embedded.serve(*flags, env=env).log
        assert (embedded.folder / folder / "starflow.db").exists()


def test_sigterm_stops_intake_and_parks_a_step_that_does_not_end(site):
    site.actor("slow", 'wait_for_file(input["_id"]); emit({"_id": "after " + input["_id"], "dtype": "result"})',
               on=["new.note"], concurrency=2)
    server = site.serve()
    server.post("/documents/bulk", [{"_id": name, "dtype": "note"} for name in ("finishes", "stalls")])
    eventually(lambda: len(site.calls("slow")) == 2)
    server.popen.terminate()

    def refuses():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", server.port)) != 0
    eventually(refuses)
    site.write("finishes", "")
    assert server.wait() == 0
    assert "after stalls" not in site.export()

    site.write("stalls", "")
    server = site.serve()
    assert [server.ended(name)["state"] for name in ("finishes", "stalls")] == ["complete"] * 2
    assert len(server.list("/documents", dtype="result")) == 2 and server.list("/dead-letters") == []


def test_sigterm_under_load_loses_nothing_that_was_accepted(embedded):
    server, accepted, numbers = embedded.serve(), [], count()

    def produce():
        try:
            while (reply := server.request("POST", "/new/document/note", {"n": next(numbers)})).status == 200:
                accepted.append(reply.json["_id"])
            assert reply.status == 503
        except (ConnectionError, HTTPException):
            pass
    with ThreadPoolExecutor(8) as pool:
        producers = [pool.submit(produce) for _ in range(8)]
        eventually(lambda: len(accepted) > 100)
        assert server.stop() == 0
    assert not any(producer.exception() for producer in producers)
    assert embedded.export().keys() >= set(accepted)


def test_a_backup_of_a_running_server_holds_its_documents_and_schedules(embedded):
    server = embedded.serve()
    server.post("/new/target/domain-enricher", {"_id": "t", "target": "a.test", "recurring": True, "delay": 3600})
    server.ended("t")
    (embedded.folder / "restored").mkdir()
    with closing(sqlite3.connect(embedded.folder / "starflow-data" / "starflow.db")) as database:
        database.execute("VACUUM INTO ?", [str(embedded.folder / "restored" / "starflow.db")])
    restored = embedded.serve("--data", "restored")
    for path in ("/documents", "/schedules", "/traces"):
        assert restored.list(path) == server.list(path) != []


def test_a_full_disk_gives_503_loses_nothing_and_needs_no_restart(embedded):
    server = embedded.serve()
    _, most = resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, (2 << 20, most))
    accepted = []
    for i in range(1000):
        message = {"_id": f"m{i}", "dtype": "message", "content": f"http://a.test/{i} " + "x " * 20_000}
        if (reply := server.request("POST", "/new/document/message", message)).status != 200:
            break
        accepted.append(message["_id"])
    assert accepted and reply.status == 503 and reply.headers["Retry-After"]

    # From here not even a small write fits.
    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, (1 << 20, most))
    assert server.request("POST", "/documents/bulk", [message]).status == 503
    assert [server.request("GET", path).status for path in ("/ready", "/health", "/document/m0")] == [503, 200, 200]

    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, (most, most))
    eventually(lambda: server.request("GET", "/ready").status == 200)
    accepted.append(server.post("/new/document/message", message)["_id"])
    assert {server.ended(name)["state"] for name in accepted} == {"complete"}
    server.kill()
    assert set(embedded.export("--dtype", "message")) == set(accepted)
    assert len(embedded.export("--dtype", "url")) == len(accepted) and embedded.json("dead-letters") == []
