"""When, and from whom, each document was seen."""

import time

from harness import eventually
from samples import add_walker, node, node_id, note
from stores import sighting_records


def counts(shown):
    return {seen["source"]: seen["count"] for seen in shown["sightings"]}


def next_second():
    second = int(time.time()) + 1
    eventually(lambda: time.time() >= second)
    return second


def test_each_feed_that_brings_a_document_leaves_a_mark_beside_it(site):
    site.run([note("n", sources=["feed-a"], dateAdded=1000), note("other")])
    before, stored = site.json("show", "n"), site.export()["n"]
    assert before["first_seen"] == before["last_seen"] > "2026" and counts(before) == {"feed-a": 1}
    later = next_second()
    site.run([note("n", sources=["feed-b"]), note("n", sources=[{"name": "feed-b"}]), note("n"),
              note("n", sources=["conflicting"], text="other")], expect=1)
    after = site.json("show", "n")
    assert counts(after) == {"feed-a": 1, "feed-b": 2, "(none)": 1} and site.export()["n"] == stored
    assert after["first_seen"] == before["first_seen"] < after["last_seen"]
    assert [seen["last_seen"] for seen in after["sightings"][1:]] == [before["last_seen"], after["last_seen"]]
    assert list(site.export("--seen-since", later)) == ["n"] and len(site.export("--seen-since", "1h")) == 2
    assert site.export("--since", "1h") == {}
    assert [entry["id"] for entry in site.json("search", "source:feed-b")] == ["n"]
    assert "feed-b             2 times" in site.cli("show", "n").stdout


def test_actors_and_imports_are_sources(site):
    add_walker(site, {"one": ["shared", "shared"], "two": ["shared"]})
    site.run([{**node("one"), "sources": ["feed"]}, node("two")])
    assert counts(site.json("show", node_id("shared"))) == {"walker": 2}
    for name, text in ("a.txt", "192.0.2.1"), ("b.txt", "seen at 192.0.2.1"):
        site.cli("import", site.write(name, text))
    site.cli("add", "192.0.2.1")
    site.cli("run", "--actor", "domain-enricher", "192.0.2.1")
    assert counts(site.json("show", "192.0.2.1")) == {"a.txt": 1, "b.txt": 1, "manual": 1, "domain-enricher": 1}
    assert site.json("search", "actor:domain-enricher dtype:host", "--count") == {"count": 1}


def test_a_deleted_document_starts_anew_and_sources_are_bounded(site):
    server = site.serve()
    server.post("/documents/bulk", [note("n", sources=[f"feed-{number}"]) for number in range(150)])
    first = server.get("/document/n/show")
    assert len(first["sightings"]) == 102 and sum(counts(first).values()) == 150
    server.call("DELETE", "/document/n")
    next_second()
    server.post("/new/document/note", note("n", sources=["again"]))
    again = server.get("/document/n/show")
    assert counts(again) == {"again": 1} and again["first_seen"] > first["first_seen"]


def test_expiry_keeps_the_sightings_of_what_is_stored(site):
    site.config["keep"] = {"traces": 1}
    server = site.serve()
    server.post("/documents/bulk", [note(name, sources=["feed"]) for name in ("stays", "goes", "stays")])
    shown = server.get("/document/stays/show")
    server.call("DELETE", "/document/goes")

    def key_digits():
        return sum(len(group["keys"]) for record in sighting_records(site) for group in record.get("groups", []))
    eventually(lambda: key_digits() == 16, "the deleted document's sighting to expire")
    server.post("/compact")
    assert server.get("/document/stays/show") == shown
