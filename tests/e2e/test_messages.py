"""The message contract, as producers, subscribers and external actors see it."""

import base64
import json
import subprocess
import sys

from harness import ROOT, eventually, lineage, quote
from outsider import child_of, dead_letters, notes, revision, stored
from services import couch


def test_a_document_is_stored_and_announced_once(distributed, outsider):
    server = distributed.serve()
    outsider.listen("test.new", "documents.new.note")
    first, last = notes(2)
    outsider.ingest(first)
    (heard,) = outsider.heard("test.new", 1)
    assert (heard.key, heard.properties.type) == ("documents.new.note", "note")
    assert (heard.properties.delivery_mode, heard.properties.content_type) == (2, "application/json")
    assert heard.json == couch("GET", f"/{distributed.database}/note-0") == dict(first, _rev=heard.json["_rev"])

    outsider.ingest(first, dict(first, n="other"), last)
    (letter,) = dead_letters(server, 1)
    assert (letter["reason"], letter["routing_key"]) == ("conflict", "documents.ingest.note")
    assert [h.json["_id"] for h in outsider.heard("test.new", 2)] == ["note-0", "note-1"]
    assert server.document("note-0") == heard.json


def test_the_queues_are_durable_classic_and_without_arguments(distributed, outsider):
    distributed.serve()
    # The broker refuses a declaration that differs from what it has.
    for exchange in ("documents", "events"):
        outsider.channel.exchange_declare(exchange, "topic", durable=True)
    for queue in ("documents.ingest", "documents.updates.ingest", "documents.targets", "events"):
        outsider.await_consumers(queue)
        outsider.channel.queue_declare(queue, durable=True)


def test_one_update_makes_one_revision_even_with_copied_headers(distributed, outsider):
    server = distributed.serve()
    outsider.listen("test.updated", "documents.updated.note")
    outsider.ingest({"_id": "a", "dtype": "note", "deep": {"x": 1}})
    stored(server, "a")
    outsider.publish("documents.updated.note", {"_id": "a", "dtype": "note", "deep": {"y": 2}})
    _, announced = outsider.heard("test.updated", 2)
    outsider.fence(server)
    assert announced.json == server.document("a")
    assert (revision(announced.json), announced.json["deep"]) == (2, {"x": 1, "y": 2})
    assert (announced.properties.type, announced.properties.delivery_mode) == ("note", 2)

    assert announced.properties.headers
    outsider.publish("documents.updated.note", dict(announced.json, z=3), headers=announced.properties.headers)
    outsider.heard("test.updated", 4)
    outsider.fence(server)
    assert (revision(server.document("a")), server.document("a")["z"]) == (3, 3)
    assert len(outsider.heard("test.updated")) == 4


def test_malformed_messages_are_dead_letters_and_their_neighbours_are_stored(distributed, outsider):
    server = distributed.serve()
    bad = [b"", b"{", b"[1]", b"\xff\xfe", b'{"no": "dtype"}', b'{"dtype": "a.b"}', b"[" * 10_000,
           b'{"dtype": "x", "_id": "_design/x"}', b'{"dtype": "x", "_deleted": true}',
           b'{"dtype": "x", "n": 1e400}', b'{"dtype": "x", "s": "\\ud800"}']
    good = notes(len(bad))
    outsider.publish("documents.ingest.note", *(message for pair in zip(bad, good) for message in pair))
    outsider.publish("documents.updated.note", {"dtype": "note"})
    outsider.publish("documents.new.target.x", b"null")
    outsider.publish("event.x", {"actorName": "x"}, exchange="events")

    letters = dead_letters(server, len(bad) + 3)
    assert all(letter["reason"] == "invalid" and letter["message"] for letter in letters)
    kept = {letter["body"].encode() if "body" in letter else base64.b64decode(letter["body_base64"])
            for letter in letters if letter["routing_key"] == "documents.ingest.note"}
    assert kept == set(bad)
    for document in good:
        stored(server, document["_id"])


def test_values_are_stored_and_announced_as_sent(distributed, outsider):
    server = distributed.serve()
    outsider.listen("test.new", "documents.new.note")
    values = {"no": False, "nothing": None, "pi": 3.141592653589793, "big": 2**63 - 1, "empty": [], "text": "é\0😀"}
    outsider.ingest({"_id": "a", "dtype": "note", "values": values})
    (heard,) = outsider.heard("test.new", 1)
    for document in (heard.json, server.document("a"), couch("GET", f"/{distributed.database}/a")):
        assert json.dumps(document["values"]) == json.dumps(values)


def test_the_message_id_tells_equal_documents_apart(distributed, outsider):
    server = distributed.serve()
    outsider.listen("test.new", "documents.new.note")
    for message_id in ("one", "one", "two"):
        outsider.publish("documents.ingest.note", {"dtype": "note"}, message_id=message_id)
    eventually(lambda: len({heard.json["_id"] for heard in outsider.heard("test.new")}) >= 2)
    assert len(server.list("/documents", dtype="note")) == 2


def test_transients_and_notices_reach_subscribers_and_are_not_stored(distributed, outsider):
    distributed.actor("watcher", on=["new.ping"])
    server = distributed.serve()
    outsider.listen("test.pings", "documents.*.ping")
    outsider.ingest({"_id": "by-bus", "dtype": "ping", "transient": True})
    server.post("/new/document/ping", {"_id": "by-http", "transient": True})
    outsider.publish("documents.new.ping", {"_id": "notice", "dtype": "ping"})
    outsider.publish("documents.updated.ping", {"_id": "patch", "dtype": "ping", "transient": True})
    outsider.fence(server)
    eventually(lambda: len(distributed.calls("watcher")) >= 3)
    for name in ("by-bus", "by-http", "notice"):
        server.ended(name)

    assert sorted(call["input"]["_id"] for call in distributed.calls("watcher")) == ["by-bus", "by-http", "notice"]
    assert [(heard.key.split(".")[1], heard.json["_id"]) for heard in outsider.heard("test.pings")] == [
        ("ingest", "by-bus"), ("ingest", "by-http"), ("new", "notice"), ("updated", "patch")]
    assert server.list("/documents", dtype="ping") == []


def test_local_outputs_are_announced_and_skip_the_ingest_key(distributed, outsider):
    distributed.actor("maker", 'emit({"_id": "made", "dtype": "thing"})', on=["new.note"])
    distributed.serve()
    outsider.listen("test.things", "documents.*.thing", "documents.*.relation")
    outsider.ingest(*notes(1))
    keys = {heard.key for heard in outsider.heard("test.things", 2)}
    assert keys == {"documents.new.thing", "documents.new.relation"}


def test_events_go_through_an_existing_queue_with_dead_letter_arguments(distributed, outsider):
    arguments = {"x-dead-letter-exchange": "events.dlx", "x-dead-letter-routing-key": "events.dead"}
    outsider.listen("events", "event.#", exchange="events", arguments=arguments)
    outsider.publish("event.scout", {"actorName": "scout", "eventType": "started"}, exchange="events")
    server = distributed.serve()
    (event,) = eventually(lambda: server.list("/events", actor="scout"))
    assert (event["dtype"], event["eventType"]) == ("actorevent", "started") and event["timestamp"]
    assert couch("GET", f"/{distributed.database}-event-source/{quote(event['_id'])}")["actorName"] == "scout"
    assert server.list("/documents") == []
    outsider.channel.queue_declare("events", durable=True, arguments=arguments)


def test_a_target_is_handed_off_by_every_route_and_answers_join_its_trace(distributed, outsider):
    server = distributed.serve()
    queue = outsider.act_as("scout")
    outsider.ingest({"_id": "t1", "dtype": "target", "actor": "scout", "target": "a.test"})
    outsider.publish("documents.new.target.scout", {"_id": "t2", "target": "b.test"})
    server.post("/new/target/scout", {"_id": "t3", "target": "c.test"})
    traces = {name: server.ended(name) for name in ("t1", "t2", "t3")}
    assert all((t["state"], t["counts"]["handed_off"]) == ("complete", 1) for t in traces.values())

    deliveries = outsider.heard(queue, 3)
    assert sorted(heard.json["_id"] for heard in deliveries) == ["t1", "t2", "t3"]
    for heard in deliveries:
        assert (heard.key, heard.properties.type, heard.properties.delivery_mode) == (
            "actors.scout.new.target", "target", 2)
        assert lineage(heard.json)["trace_id"] == traces[heard.json["_id"]]["id"]
        assert server.document(heard.json["_id"])["actor"] == "scout"

    target = deliveries[0].json
    outsider.ingest(child_of(target, "scout", _id="found", dtype="url", url="http://deep.example.org/"))
    (domain,) = eventually(lambda: server.list("/documents", dtype="domain"))
    assert lineage(domain)["actor_path"] == ["seed", "scout", "domain-enricher"]
    assert lineage(domain)["trace_id"] == lineage(target)["trace_id"]
    eventually(lambda: server.ended(target["_id"])["counts"]["derived"] == 2)


def test_external_outputs_over_budget_are_dead_letters(distributed, outsider):
    server = distributed.serve("--max-depth", 2, "--max-hops", 4)

    def output(name, **members):
        sent = {"trace_id": "trace", "root_id": "root", "actor_path": ["seed", "scout"], "depth": 2, "hop": 4}
        return {"_id": name, "dtype": "note", "extensions": {"star_server": dict(sent, **members)}}
    outsider.ingest(output("deep", depth=3), output("far", hop=5), output("greedy", depth=3, max_depth=99),
                    output("modest", max_depth=1), output("within"))
    letters = dead_letters(server, 4)
    assert {(letter["reason"], letter["trace_id"]) for letter in letters} == {("budget", "trace")}
    assert lineage(stored(server, "within")) == lineage(output("within"))
    assert [document["_id"] for document in server.list("/documents")] == ["within"]


def test_an_unroutable_target_is_a_dead_letter_that_can_be_replayed(distributed, outsider):
    server = distributed.serve()
    server.post("/new/target/nobody", {"_id": "t", "target": "a.test"})
    (letter,) = dead_letters(server, 1)
    assert (letter["reason"], letter["routing_key"]) == ("unroutable", "actors.nobody.new.target")
    assert server.ended("t")["state"] == "failed"

    queue = outsider.act_as("nobody")
    server.post(f"/dead-letters/{letter['id']}/replay")
    assert [heard.json["target"] for heard in outsider.heard(queue, 1)] == ["a.test"]
    assert server.ended("t")["state"] == "complete"
    assert server.list("/dead-letters") == []


def test_a_target_waits_for_an_actor_that_declares_its_queue_late(distributed, outsider):
    distributed.config["retry"]["attempts"] = 20
    server = distributed.serve()
    server.post("/new/target/late", {"_id": "t", "target": "a.test"})
    server.wait_for_log("no queue is bound to actors.late.new.target")
    queue = outsider.act_as("late")
    assert server.ended("t")["state"] == "complete"
    assert len(outsider.heard(queue, 1)) == 1
    assert server.list("/dead-letters") == []


def test_a_remote_recurring_target_repeats_and_goes_on_after_a_restart(distributed, outsider):
    server = distributed.serve()
    queue = outsider.act_as("scout")
    outsider.ingest({"dtype": "target", "actor": "scout", "target": "a.test", "recurring": True, "delay": 1})
    outsider.heard(queue, 2)
    assert server.stop() == 0
    before = {lineage(heard.json)["trace_id"] for heard in outsider.heard(queue)}
    distributed.serve()
    eventually(lambda: len({lineage(heard.json)["trace_id"] for heard in outsider.heard(queue)} - before) >= 2)
    assert len({heard.json["_id"] for heard in outsider.heard(queue)}) == 1


def test_the_example_actor(distributed, outsider):
    distributed.queues.update({"actors.mail-domains.targets", "actors.mail-domains.documents.email"})
    distributed.actor("watcher", on=["new.domain"])
    distributed.config["actors"]["domain-enricher"] = {"enabled": False}
    server = distributed.serve()
    command = [sys.executable, ROOT / "examples" / "external" / "mail_domains.py", distributed.amqp_url]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as actor:
        try:
            assert actor.stdout.readline() == b"ready\n"
            outsider.ingest({"_id": "broken", "dtype": "email"},
                            {"_id": "mail", "dtype": "email", "dataset": "demo", "address": "Ann@Example.org"})
            server.post("/new/target/mail-domains", {"_id": "asked", "target": "bo@b.test"})
            eventually(lambda: len(server.list("/documents", dtype="relation")) == 2)
            (event,) = eventually(lambda: server.list("/events", actor="mail-domains"))
        finally:
            actor.kill()
    assert event["eventType"] == "bad-input"
    eventually(lambda: len(distributed.calls("watcher")) == 2)
    domains = {domain["record"]: domain for domain in server.list("/documents", dtype="domain")}
    assert domains["example.org"]["dataset"] == "demo"
    assert lineage(domains["example.org"]) == {
        "root_id": "mail", "parent_id": "mail", "actor_path": ["seed", "mail-domains"], "depth": 1, "hop": 2}
    assert lineage(domains["b.test"])["trace_id"] == server.ended("asked")["id"]
    assert server.ended("mail")["counts"]["derived"] == 1
    assert server.list("/dead-letters") == []
