"""Work that cannot move is reported, and one full queue holds up nothing else."""

import os
import signal

from harness import eventually
from outsider import dead_letters, notes, stored
from samples import note, stalls, wait_for_calls
from stores import database_of

FULL_AT_ONE = {"x-max-length": 1, "x-overflow": "reject-publish"}


def test_a_full_subscriber_costs_dead_letters_that_can_be_replayed(distributed, outsider):
    server = distributed.serve()
    outsider.listen("test.full", "documents.new.note", arguments=FULL_AT_ONE)
    outsider.listen("test.other", "documents.new.note")
    outsider.ingest(*notes(3))
    dead_letters(server, 2)
    assert server.post("/new/document/note", note("posted"))
    outsider.ingest(note("later", "page"))
    assert stored(server, "later")
    letters = dead_letters(server, 3)
    assert {(letter["reason"], letter["routing_key"]) for letter in letters} == {("unannounced", "documents.new.note")}
    heard = [each.json["_id"] for each in outsider.heard("test.other")]
    assert len(set(heard)) == 4 and max(map(heard.count, heard)) == 3

    assert "still a dead letter" in server.request("POST", f"/dead-letters/{letters[0]['id']}/replay").json["msg"]
    for count, letter in enumerate(letters, 1):
        outsider.heard("test.full", count)
        assert distributed.json("dead-letters", "replay", letter["id"])[0]["outcome"] == "announced"
    announced = outsider.heard("test.full", 4)
    assert {each.json["_id"] for each in announced} == {"note-0", "note-1", "note-2", "posted"}
    assert {each.properties.type for each in announced} == {"note"}
    assert server.list("/dead-letters") == server.get("/ready")["stalls"] == []


def test_a_full_subscriber_does_not_hold_up_a_worker(distributed, outsider):
    distributed.actor("remote", 'emit({"dtype": "answer"})', on=["new.note"], enabled=False)
    server = distributed.serve()
    outsider.listen("test.full", "documents.ingest.answer", "starflow.#", arguments=FULL_AT_ONE)
    outsider.worker("remote")
    outsider.ingest(*notes(2))
    (letter,) = dead_letters(server, 1)
    assert (letter["reason"], letter["routing_key"]) == ("unannounced", "documents.ingest.answer")
    assert server.post(f"/dead-letters/{letter['id']}/replay")["outcome"] == "duplicate"
    assert len(server.list("/documents", dtype="answer")) == 2


def test_an_external_actors_full_queue_fails_its_own_targets_alone(distributed, outsider):
    server = distributed.serve()
    outsider.listen("actors.full.targets", "actors.full.new.target", arguments=FULL_AT_ONE)
    other = outsider.act_as("other")
    server.post("/documents/bulk", [note(name, "target", actor=name.rstrip("12"), target="a.test")
                                    for name in ("full1", "full2", "other")])
    (letter,) = dead_letters(server, 1)
    assert "full" in letter["message"]
    assert sorted(server.ended(name)["state"] for name in ("full1", "full2")) == ["complete", "failed"]
    assert len(outsider.heard(other, 1)) == 1


def test_steps_of_an_actor_that_no_process_runs_are_a_stall(site):
    site.config["stall_after"] = 1
    site.actor("gone", 'wait_for_file("go")', on=["new.note"])
    server = site.serve()
    server.post("/new/document/note", note("n"))
    wait_for_calls(site, "gone")
    server.kill()
    site.config["actors"]["gone"]["enabled"] = False
    server = site.serve()
    (stall,) = stalls(server)
    assert (stall["what"], stall["cause"]) == ("starflow.steps.gone", "no_actor") and "gone" in stall["why"]
    assert 'starflow_stalled_seconds{cause="no_actor",what="starflow.steps.gone"}' in server.request(
        "GET", "/metrics").body.decode()
    assert "starflow.steps.gone is stalled" in server.log

    site.write("go", "")
    site.config["actors"]["gone"]["enabled"] = True
    site.serve() if site.flags else site.run([note("other")])
    eventually(lambda: server.get("/ready")["stalls"] == [], "the stall to end")
    assert "no longer stalled" in server.log


def test_a_rate_a_delay_a_retry_and_a_busy_actor_are_no_stall(site):
    site.config.update(stall_after=0.6, retry={"first_delay": 600})
    site.actor("busy", 'wait_for_file("never")', on=["new.note"], timeout=600)
    site.actor("paced", on=["new.note"], rate=0.5)
    site.actor("failing", 'return {"error": "busy", "retry": True}', on=["new.note"])
    server = site.serve()
    server.post("/documents/bulk", [*notes(5), note("later", "target", actor="paced", target="x", delay=600)])
    wait_for_calls(site, "paced", 2)
    assert server.get("/ready") == {"status": "ok", "stalls": []}
    assert "stalled" not in server.log and b"\nstarflow_stalls 0" in server.request("GET", "/metrics").body


def test_timers_whose_holder_hangs_are_a_stall(embedded):
    embedded.config["stall_after"] = 1
    embedded.actor("probe")
    holder = embedded.start("run", embedded.write("far", [note("far", "target", actor="probe", target="x", delay=600)]))
    eventually(lambda: (embedded.folder / "starflow-data").exists() and embedded.json("traces"))
    with database_of(embedded) as database:
        # So that it is not stopped in the middle of a write.
        database.execute("BEGIN IMMEDIATE")
        os.kill(holder.popen.pid, signal.SIGSTOP)
    server = embedded.serve()
    server.post("/new/target/probe", {"target": "soon", "delay": 0.1})
    assert [(stall["what"], stall["cause"]) for stall in stalls(server)] == [("timers", "overdue")]
    holder.kill()
    wait_for_calls(embedded, "probe")


def test_a_full_queue_of_steps_is_a_stall_and_the_server_stays_ready(distributed, outsider):
    distributed.config["stall_after"] = 1
    distributed.actor("choked", on=["new.note"])
    outsider.listen("starflow.steps.choked", arguments={"x-max-length": 0, "x-overflow": "reject-publish"})
    server = distributed.serve()
    outsider.ingest(*notes(1))
    found = eventually(lambda: [stall for stall in stalls(server) if stall["what"] == "documents.ingest"])
    assert "starflow.steps.choked" in found[0]["why"] and "full" in found[0]["why"]
    outsider.channel.queue_delete("starflow.steps.choked")
    assert server.ended("note-0")["state"] == "complete"
    eventually(lambda: server.get("/ready")["stalls"] == [], "the stall to end")


def test_a_queue_that_cannot_be_consumed_is_a_stall(distributed, outsider):
    distributed.config["stall_after"] = 1
    outsider.listen("documents.ingest")
    outsider.channel.basic_consume("documents.ingest", lambda *_: None, exclusive=True)
    server = distributed.serve()
    (stall,) = stalls(server)
    assert (stall["what"], stall["cause"]) == ("documents.ingest", "queue") and "exclusive" in stall["why"]
    outsider.disconnect()
    eventually(lambda: server.get("/ready")["stalls"] == [], "the stall to end")
