"""`starflow worker`."""

import json

import pytest
from harness import eventually, lineage
from outsider import dead_letters, notes, revision, stored


def external(site, name, body="pass", **settings):
    """An actor that the server leaves to a worker."""
    site.actor(name, body, enabled=False, **settings)


def inputs(site, name, count):
    """The ids that an actor was given, once there are that many."""
    return eventually(lambda: len(calls := site.calls(name)) >= count and [call["input"]["_id"] for call in calls])


def stops(server, actor, count):
    def probe():
        events = server.list("/events", actor=actor, type="stopped")
        return len(events) >= count and sorted((event["sourceId"], event["details"]) for event in events)
    return eventually(probe, "stopped events")


@pytest.mark.parametrize("arguments, advice", [
    ([], "--actor"), (["--actor", "url-extractor"], "--amqp"),
    (["--actor", "nobody", "--amqp", "amqp://127.0.0.1:1"], "url-extractor")])
def test_usage_errors(embedded, arguments, advice):
    assert advice in embedded.cli("worker", *arguments, expect=2).stderr


def test_workers_derive_what_the_server_would(distributed, outsider):
    message = {"_id": "m", "dtype": "message", "dataset": "demo", "content": "http://a.example.org/x http://192.0.2.7/"}
    flags, distributed.flags = distributed.flags, ["--data", "local"]
    distributed.run([message])
    expected = distributed.export()
    distributed.flags = flags
    for name in ("url-extractor", "domain-enricher"):
        distributed.config["actors"][name] = {"enabled": False}
        outsider.worker(name)
    server = distributed.serve()
    outsider.ingest(message)

    def essence(documents):
        return {d["_id"]: {k: v for k, v in d.items() if k not in ("_rev", "dateAdded", "dateUpdated")}
                for d in documents}
    eventually(lambda: len(server.list("/documents")) >= len(expected))
    assert essence(server.list("/documents")) == essence(expected.values())


def test_it_needs_only_the_broker_and_follows_the_message_contract(distributed, outsider):
    distributed.flags = ["--amqp", distributed.amqp_url]
    external(distributed, "scout", """
        emit({"dtype": "thing"})
        say(update={"seen": True})
        say(target={"actor": "other", "target": "b.test"})
        say(event={"eventType": "looked"})""", on=["new.note", "updated.*", "*.url"])
    worker = outsider.worker("scout")
    assert set(worker.queues) == {f"actors.scout.{name}" for name in (
        "targets", "retries", "documents.note", "documents.url", "documents._all")}
    outsider.publish("documents.new.note", {"_id": "a", "_rev": "1-a", "dtype": "note"})

    heard = outsider.heard("documents.ingest", 4) + outsider.heard("documents.updates.ingest", 1)
    heard += outsider.heard("events", 1)
    assert [message.key for message in heard] == [
        *(f"documents.ingest.{dtype}" for dtype in ("thing", "relation", "target", "relation")),
        "documents.updated.note", "event.scout"]
    assert all((m.properties.type, m.properties.delivery_mode) == (m.json["dtype"], 2) for m in heard)
    assert lineage(heard[0].json)["actor_path"] == ["seed", "scout"]
    assert worker.stop() == 0
    for queue in worker.queues:
        # Its own update comes back to it, and may do so after the stop.
        while (left := outsider.channel.basic_get(queue, auto_ack=True)[0]) is not None:
            assert left.routing_key == "documents.updated.note"
        assert outsider.channel.queue_declare(queue, durable=True).method.message_count == 0
    assert inputs(distributed, "scout", 1) == ["a"]
    assert not (distributed.folder / "starflow-data").exists()


def test_it_takes_announcements_transients_and_targets_once_each(distributed, outsider):
    external(distributed, "scout", on=["#", "new.note"], where={"wanted": True}, repeatable=True)
    server = distributed.serve()
    outsider.worker("scout")
    note = {"dtype": "note", "wanted": True}
    outsider.publish("documents.ingest.note", b"{", dict(note, _id="unwanted", wanted=False),
                     dict(note, _id="stored", kept=1), dict(note, _id="by-bus", transient=True))
    server.post("/new/document/note", dict(note, _id="by-http", transient=True))
    server.post("/new/target/scout", {"_id": "target", "target": "a.test", "wanted": True})
    inputs(distributed, "scout", 4)
    outsider.publish("documents.updated.note", dict(note, _id="stored", added=2))
    inputs(distributed, "scout", 5)
    outsider.publish("documents.new.note", server.document("stored"), dict(note, _id="last"))

    assert sorted(inputs(distributed, "scout", 6)) == ["by-bus", "by-http", "last", "stored", "stored", "target"]
    seen = [call["input"] for call in distributed.calls("scout") if call["input"]["_id"] == "stored"]
    assert [(revision(d), d["kept"], d.get("added")) for d in seen] == [(1, 1, None), (2, 1, 2)]
    assert dead_letters(server, 1)[0]["routing_key"] == "documents.ingest.note"


def test_keys_merge_and_relations_skip_transients(distributed, outsider):
    external(distributed, "first", 'emit({"dtype": "hint", "n": input["n"]})', on=["new.note"], transient=True)
    external(distributed, "second", """
        emit({"dtype": "thing", f"field{input['n']}": 1, "last": input["n"]}, key="k")
        emit({"_id": f"own-{input['n']}", "dtype": "thing", "state": "raw"})
        say(update={"_id": f"own-{input['n']}", "state": "done"})""", on=["new.hint"])
    server = distributed.serve()
    outsider.worker("first")
    outsider.worker("second")
    outsider.ingest(*notes(2))
    eventually(lambda: {"field0", "field1"} <= set(server.document("thing:default:k") or ()))
    eventually(lambda: len(server.list("/documents", dtype="relation")) == 4)
    assert {(r["source"], r["target"]) for r in server.list("/documents", dtype="relation")} == {
        (f"note-{n}", target) for n in (0, 1) for target in ("thing:default:k", f"own-{n}")}
    assert (stored(server, "own-0")["state"], lineage(stored(server, "own-0"))["depth"]) == ("done", 2)
    assert server.list("/documents", dtype="hint") == server.list("/dead-letters") == []


def test_the_servers_bounds_stop_a_recursion(distributed, outsider):
    external(distributed, "grow", 'emit({"_id": "a" + input["_id"], "dtype": "note"})', on=["new.note"],
             repeatable=True)
    server = distributed.serve("--max-depth", 10)
    outsider.worker("grow")
    outsider.ingest({"_id": "a", "dtype": "note"})
    assert stops(server, "grow", 1) == [("a" * 11, "depth")]
    assert len(server.list("/documents", dtype="note")) == 11
    assert server.list("/dead-letters") == []


def test_cycle_scope_hops_and_fanout(distributed, outsider):
    external(distributed, "scout", 'for n in range(5): emit({"dtype": "thing", "n": n})', on=["new.domain"])
    server = distributed.serve("--deny", "denied.test", "--max-fanout", 2)
    outsider.worker("scout")

    def domain(name, **sent):
        return {"_id": name, "dtype": "domain", "record": f"{name}.test", "extensions": {"star_server": sent}}
    outsider.ingest(domain("denied"), domain("wide"), domain("far", depth=1, hop=32),
                    domain("looped", depth=1, actor_path=["seed", "scout"]))
    assert stops(server, "scout", 4) == [("denied", "scope"), ("far", "hops"), ("looped", "cycle"), ("wide", "fanout")]
    assert inputs(distributed, "scout", 1) == ["wide"]
    eventually(lambda: len(server.list("/documents", dtype="thing")) == 2)


def test_updates_carry_their_lineage_and_end_at_a_fixed_point(distributed, outsider):
    external(distributed, "count", 'say(update={"n": input["n"] + 1})', on=["*.counter"], repeatable=True)
    external(distributed, "flip", 'say(update={"up": not input["up"]})', on=["*.switch"], repeatable=True)
    server = distributed.serve("--max-hops", 6)
    outsider.worker("count")
    outsider.worker("flip")
    outsider.ingest({"_id": "c", "dtype": "counter", "n": 0})
    outsider.ingest({"_id": "s", "dtype": "switch", "up": True})
    assert (stops(server, "count", 1), stops(server, "flip", 1)) == ([("c", "hops")], [("s", "fixed-point")])
    assert server.document("c")["n"] == 5 and "extensions" not in server.document("c")
    assert revision(server.document("s")) == 3


def test_retries_back_off_keep_their_step_and_end_as_a_dead_letter_that_replays(distributed, outsider):
    distributed.config["retry"] = {"attempts": 3, "first_delay": 0.2}
    external(distributed, "scout", """
        say(event={"eventType": "tried", "details": str(time.time())})
        emit({"_id": "result", "dtype": "thing"})
        if not os.path.exists("mended"):
            return {"error": "no luck", "retry": len(open("scout.calls").readlines()) <= 3}""", on=["updated.note"])
    server = distributed.serve()
    outsider.worker("scout")
    outsider.ingest({"_id": "a", "dtype": "note"})
    stored(server, "a")
    outsider.publish("documents.updated.note", {"_id": "a", "dtype": "note", "n": 1})
    (letter,) = dead_letters(server, 1)
    assert (letter["reason"], letter["actor"]) == ("failed", "scout")
    assert letter["routing_key"] == "actors.scout.documents.note"
    assert "no luck" in letter["message"] and json.loads(letter["body"]) == server.document("a")
    first, second, third = (call["time"] for call in distributed.calls("scout"))
    assert second - first >= 0.19 and third - second >= 0.39
    assert server.document("result") is None

    server.post(f"/dead-letters/{letter['id']}/replay")
    (letter,) = dead_letters(server, 1)
    assert len(distributed.calls("scout")) == 4
    distributed.write("mended", "")
    server.post(f"/dead-letters/{letter['id']}/replay")
    assert lineage(stored(server, "result"))["trace_id"] == letter["trace_id"]
    assert len({call["step"] for call in distributed.calls("scout")}) == 1
    eventually(lambda: len(server.list("/events", type="tried")) == 5)
    assert server.list("/dead-letters") == []


def test_waiting_retries_hold_up_nothing_and_outlive_the_worker(distributed, outsider):
    distributed.config["retry"] = {"first_delay": 3000}
    external(distributed, "scout", 'return {"error": "later", "retry": True}', on=["new.note"])
    worker = outsider.worker("scout")
    outsider.publish("documents.new.note", *notes(400))
    assert len(set(inputs(distributed, "scout", 400))) == 400
    assert worker.stop() == 0
    eventually(lambda: outsider.state("actors.scout.retries").message_count == 400)
    assert outsider.state("actors.scout.documents.note").message_count == 0


def test_malformed_messages_are_dead_letters(distributed, outsider):
    external(distributed, "scout")
    server = distributed.serve()
    outsider.worker("scout")
    outsider.publish("actors.scout.new.target", b"{", {"_id": 5}, {"target": "a.test"})
    outsider.publish("actors.scout.retries", {"attempts": -1}, exchange="")
    letters = dead_letters(server, 3)
    assert {(letter["reason"], letter["routing_key"], letter["body"]) for letter in letters} == {
        ("invalid", "actors.scout.targets", "{"), ("invalid", "actors.scout.targets", '{"_id": 5}'),
        ("invalid", "actors.scout.retries", '{"attempts": -1}')}
    assert len(inputs(distributed, "scout", 1)) == 1


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_it_acknowledges_last(distributed, outsider, ending):
    external(distributed, "scout", """
        wait_for_file("go")
        emit({"_id": "result", "dtype": "thing"})""")
    server = distributed.serve()
    worker = outsider.worker("scout")
    server.post("/new/target/scout", {"_id": "t", "target": "a.test"})
    inputs(distributed, "scout", 1)
    assert not getattr(worker, ending)()
    distributed.write("go", "")
    outsider.worker("scout")
    assert lineage(stored(server, "result"))["trace_id"] == server.trace_of("t")["id"]
    first, second = distributed.calls("scout")
    assert first["step"] == second["step"]


def test_outputs_wait_for_a_deleted_queue_of_the_servers(distributed, outsider):
    external(distributed, "scout", 'emit({"_id": "result", "dtype": "thing"})')
    outsider.worker("scout")
    outsider.channel.queue_delete("documents.ingest")
    outsider.publish("actors.scout.new.target", {"target": "a.test"})
    eventually(lambda: (state := outsider.state("documents.ingest")) and state.message_count)
    assert stored(distributed.serve(), "result")


def test_eight_workers_make_one_relation(distributed, outsider):
    external(distributed, "scout", """
        wait_for_file("go")
        say(relate={"source": "a", "target": "b", "predicate": "derived-from"})
        emit({"dtype": "thing"})""")
    server = distributed.serve()
    distributed.serve()
    for _ in range(8):
        outsider.worker("scout")
    outsider.await_consumers("actors.scout.targets", 8)
    outsider.publish("actors.scout.new.target", *({"target": str(n)} for n in range(8)))
    inputs(distributed, "scout", 8)
    distributed.write("go", "")
    eventually(lambda: len(server.list("/documents", dtype="thing")) == 8)
    (relation,) = eventually(lambda: server.list("/documents", dtype="relation"))
    assert (relation["source"], relation["target"], revision(relation)) == ("a", "b", 1)
    assert server.list("/dead-letters") == []
