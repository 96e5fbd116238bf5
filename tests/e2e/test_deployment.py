"""Ways to set up servers on RabbitMQ and CouchDB, and what happens when one of them dies."""

import time
import urllib.parse

import pika
import pytest
from harness import eventually, lineage
from outsider import Outsider, dead_letters, notes, stored
from services import BROKER_URL, DistributedSite, couch


def count_stored(site):
    return couch("GET", f"/{site.database}")["doc_count"]


def test_five_kills_during_a_drain_leave_every_document_stored_and_announced(distributed, outsider):
    outsider.listen("documents.ingest", "documents.ingest.#")
    outsider.listen("test.new", "documents.new.note")
    documents = notes(3000)
    for round in range(5):
        server = distributed.serve()
        before = count_stored(distributed)
        outsider.ingest(*documents[round::5])
        # As soon after a write as can be, since its announcement is what a kill may lose.
        deadline = time.monotonic() + 120
        while count_stored(distributed) == before:
            assert time.monotonic() < deadline
        server.kill()

    server = distributed.serve()
    ids = {document["_id"] for document in documents}
    eventually(lambda: {heard.json["_id"] for heard in outsider.heard("test.new")} == ids, "every announcement")
    assert {name: document["_rev"][:2] for name, document in distributed.export().items()} == dict.fromkeys(ids, "1-")
    assert server.list("/dead-letters") == []


def test_a_server_finishes_the_work_of_one_that_is_killed(distributed, outsider):
    distributed.actor("slow", """
        wait_for_file("go")
        emit({"dtype": "result", "n": input["n"]})""", on=["new.note"])
    doomed, survivor = distributed.serve(), distributed.serve()
    outsider.await_consumers("documents.ingest", 2)
    outsider.await_consumers("starflow.steps.slow", 2)
    outsider.ingest(*notes(40))
    eventually(lambda: len({call["pid"] for call in distributed.calls("slow")}) == 2, "both to be at work")
    doomed.kill()
    distributed.write("go", "")

    eventually(lambda: [trace["state"] for trace in survivor.list("/traces")] == ["complete"] * 40)
    assert sorted(result["n"] for result in survivor.list("/documents", dtype="result")) == list(range(40))
    assert len(survivor.list("/documents", dtype="relation")) == 40
    assert survivor.list("/dead-letters") == []


def test_two_servers_fire_a_schedule_once_and_the_second_goes_on_alone(distributed, outsider):
    servers = [distributed.serve(), distributed.serve()]
    queue = outsider.act_as("scout")
    began = time.time()
    for server in servers:
        server.post("/new/target/scout", {"target": "a.test", "recurring": True, "delay": 1})
    firings = [lineage(heard.json)["trace_id"] for heard in outsider.heard(queue, 4)]
    assert len(set(firings)) == len(firings) <= time.time() - began + 1

    servers[0].kill()
    outsider.heard(queue, len(outsider.heard(queue)) + 2)
    assert len(servers[1].get("/targets/scout")) == 1


def test_an_existing_database_is_left_as_it_is_and_its_recurring_targets_are_scheduled(distributed, outsider):
    path = f"/{distributed.database}"
    couch("PUT", path)
    target = {"dtype": "target", "actor": "scout", "target": "a.test"}
    couch("POST", f"{path}/_bulk_docs", {"docs": [
        {"_id": "_design/theirs", "views": {"all": {"map": "function (doc) { emit(doc._id); }"}}},
        {"_id": "old", "dtype": "message", "content": "http://old.example.org/"}, {"_id": "untyped"},
        dict(target, _id="once"), dict(target, _id="again", recurring=True, delay=1),
        dict(target, _id="busy-loop", recurring=True, delay=0)]})

    def revisions():
        rows = couch("GET", f"{path}/_all_docs")["rows"]
        return {row["id"]: row["value"]["rev"] for row in rows if not row["id"].startswith("_design/starflow-")}
    before = revisions()
    queue = outsider.act_as("scout")
    server = distributed.serve()
    assert {heard.json["_id"] for heard in outsider.heard(queue, 2)} == {"again"}
    assert server.document("old")["_rev"] == before["old"]
    assert revisions() == before


def test_a_document_that_couchdb_refuses_does_not_fail_its_batch(distributed, outsider):
    couch("PUT", f"/{distributed.database}")
    rule = "function (doc) { if (doc.n === 7) throw {forbidden: 'no sevens'}; }"
    couch("PUT", f"/{distributed.database}/_design/rules", {"validate_doc_update": rule})
    server = distributed.serve()
    outsider.ingest(*notes(20))
    (letter,) = dead_letters(server, 1)
    assert "no sevens" in letter["message"]
    eventually(lambda: len(server.list("/documents", dtype="note")) == 19)


def test_patches_through_two_servers_all_survive(distributed, outsider):
    server, _ = distributed.serve(), distributed.serve()
    outsider.await_consumers("documents.updates.ingest", 2)
    patches = {f"field{n}": n for n in range(40)}
    for name, value in patches.items():
        outsider.publish("documents.updated.note", {"_id": "a", "dtype": "note", name: value})
    eventually(lambda: patches.items() <= (server.document("a") or {}).items())
    assert server.list("/dead-letters") == []


def test_quorum_queues(distributed, outsider):
    distributed.config["quorum_queues"] = True
    server = distributed.serve()
    outsider.ingest({"_id": "m", "dtype": "message", "content": "http://a.example.org/"})
    assert server.ended("m")["counts"]["derived"] == 2
    for queue in ("documents.ingest", "starflow.steps.url-extractor"):
        with pytest.raises(pika.exceptions.ChannelClosedByBroker, match="inequivalent arg"):
            outsider.channel.queue_declare(queue, durable=True)
        outsider.channel.queue_declare(
            queue, durable=True, arguments={"x-queue-type": "quorum", "x-delivery-limit": 2**31 - 1})


@pytest.fixture
def on_the_default_host(distributed):
    made = DistributedSite(distributed.folder, BROKER_URL)
    yield made
    made.close()


def test_the_host_variables_select_the_services(on_the_default_host):
    distributed, outsider = on_the_default_host, Outsider(on_the_default_host)
    broker, store = urllib.parse.urlsplit(distributed.amqp_url), urllib.parse.urlsplit(distributed.couchdb_url)
    passwords = [urllib.parse.unquote(url.password) for url in (broker, store)]
    distributed.flags = []
    server = distributed.serve(env={
        "RABBITMQ_ADDRESS": f"{broker.hostname}:{broker.port}", "RABBITMQ_USER": broker.username,
        "RABBITMQ_PASSWORD": passwords[0], "COUCHDB_HOST": f"{store.hostname}:{store.port}",
        "COUCHDB_USER": store.username, "COUCHDB_DATABASE": distributed.database,
        "COUCHDB_PASSWORD_FILE": distributed.write("password", passwords[1] + "\n")})
    outsider.ingest(*notes(1))
    assert stored(server, "note-0") == couch("GET", f"/{distributed.database}/note-0")
    assert "RabbitMQ" in server.log and "CouchDB" in server.log
    assert not any(f":{password}@" in server.log for password in passwords)
    outsider.disconnect()


def test_rabbitmq_with_sqlite_serves_external_actors(distributed, outsider):
    distributed.flags = ["--amqp", distributed.amqp_url]
    distributed.config["actors"]["domain-enricher"] = {"enabled": False}
    server = distributed.serve()
    outsider.worker("domain-enricher")
    outsider.ingest({"_id": "m", "dtype": "message", "content": "http://a.example.org/"})
    assert lineage(stored(server, "domain:default:a.example.org"))["trace_id"] == server.trace_of("m")["id"]
    assert "SQLite" in server.log
    assert couch("GET", f"/{distributed.database}")["error"] == "not_found"


def test_deleted_queues_are_declared_again(distributed, outsider):
    server = distributed.serve()
    queues = ("documents.ingest", "starflow.steps.url-extractor")
    for queue in queues:
        outsider.await_consumers(queue)
        outsider.channel.queue_delete(queue)
    for queue in queues:
        outsider.await_consumers(queue)
    outsider.ingest({"_id": "m", "dtype": "message", "content": "http://a.example.org/"})
    assert server.ended("m")["counts"]["derived"] == 2


def test_an_amqp_url_may_have_a_query(distributed):
    url = distributed.amqp_url
    slash = "" if urllib.parse.urlsplit(url).path else "/%2F"
    distributed.flags[distributed.flags.index("--amqp") + 1] = f"{url}{slash}?heartbeat=30&locale=en"
    assert "no effect in the RabbitMQ URL: locale" in distributed.serve().log
    distributed.flags[distributed.flags.index("--amqp") + 1] = url + "?heartbeat=soon"
    assert "heartbeat" in distributed.cli("serve", "--listen", "127.0.0.1:0", expect=2).stderr
