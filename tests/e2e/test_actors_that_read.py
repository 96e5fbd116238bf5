"""Actors that read the graph, and actors that are run on a stored document."""

import sqlite3
import sys
from contextlib import closing

from harness import lineage
from samples import edges, note, of_type

GRAPH = [note("a", "domain", record="a.example.org"), note("b", "domain", record="b.example.org"),
         note("ip", "host", ip="192.0.2.1"),
         *(note(f"r{name}", "relation", source=name, target="ip", predicate="resolves-to") for name in "ab")]
READER = """
from starflow_actor import emit, run

def reader(step):
    def ids(documents):
        return sorted(document["_id"] for document in documents)
    yield emit({"_id": "early", "dtype": "memo"})
    yield emit({"_id": "answer", "dtype": "memo", "ip": step.fetch("ip")["ip"], "absent": step.fetch("early"),
                "near": ids(step.related("a", depth=2)), "of_none": step.related("none"),
                "inward": len(step.related("ip", direction="in", predicate="resolves-to", dtype="domain", limit=1)),
                "found": ids(step.search(step.text("query")))})

run(reader)
"""
ANSWER = {"ip": "192.0.2.1", "absent": None, "near": ["b", "ip"], "of_none": [], "inward": 1, "found": ["a", "b"]}


def add_reader(site):
    site.config["actors"]["reader"] = {"command": [sys.executable, site.write("reader.py", READER)], "on": ["new.note"]}


def test_a_python_actor_fetches_walks_and_searches(site):
    add_reader(site)
    site.run([*GRAPH, note("ask", query="dtype:domain *.example.org"), note("bad", query="a AND")], expect=1)
    assert site.export()["answer"].items() >= ANSWER.items()
    (letter,) = site.json("dead-letters")
    assert "the query is wrong at its end" in letter["message"]


def test_test_actor_answers_from_the_stored_file(embedded):
    add_reader(embedded)
    records = embedded.json("test-actor", "reader", embedded.write("in.jsonl", [note("ask", query="record:*")]),
                            "--stored", embedded.write("stored.jsonl", GRAPH))
    assert any(record.get("emit", {}).items() >= ANSWER.items() for record in records)
    assert not (embedded.folder / "starflow-data").exists()


def test_an_index_that_cannot_be_had_fails_the_step(embedded):
    add_reader(embedded)
    embedded.config["retry"]["attempts"] = 2
    embedded.config["actors"]["reader"]["timeout"] = 1
    embedded.run(GRAPH)
    embedded.json("search", "*")
    with closing(sqlite3.connect(embedded.folder / "starflow-data" / "index.db")) as index:
        index.execute("BEGIN IMMEDIATE")
        assert embedded.run([note("ask", query="*")], expect=1)["invoked"] == 2


def test_an_answer_that_is_not_read_is_not_taken_for_the_next_step(embedded):
    embedded.actor("careless", 'say(fetch="one")', on=["new.note"])
    assert embedded.run([note("one"), note("two"), note("three")])["steps"] == 3


def test_an_actor_that_is_run_on_a_document_works_on_that_document(site):
    site.actor("probe", """
        say(update={"probed": True})
        emit({"dtype": "finding"}, key="x", predicate="has-finding")
        say(relate={"source": "other", "target": input["_id"], "predicate": "uses"})
    """)
    site.run([note("doc", dataset="case"), note("other")])
    site.cli("run", "--actor", "probe", "doc")
    stored = site.export()
    (target,) = of_type(stored, "target").values()
    assert stored["doc"]["probed"] and stored["doc"]["dtype"] == "note" and "probed" not in target
    assert edges(stored) == {("doc", "has-finding", "finding:case:x"), ("other", "uses", "doc")}
    assert lineage(stored["finding:case:x"])["parent_id"] == target["_id"]
    assert "doc (probe)" in site.cli("traces").stdout

    site.cli("run", "--actor", "probe", "doc", "--dataset", "default")
    assert ("doc", "has-finding", "finding:default:x") in edges(site.export("--dataset", "default"))
    site.run([note("posted", dataset="web")])
    server = site.serve()
    server.ended(server.post("/new/target/probe", {"target": "posted"})["_id"])
    assert server.document("finding:web:x") and server.document("posted")["probed"]


def test_a_targets_text_is_never_taken_for_a_stored_value(embedded):
    embedded.actor("probe", 'say(update={"probed": True})')
    embedded.cli("add", "example.org")
    embedded.cli("run", "--actor", "probe", "example.org")
    assert "document" not in embedded.calls("probe")[0]
    assert "probed" not in embedded.export()["domain:default:example.org"]
