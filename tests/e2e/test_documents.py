"""Envelopes, ids, duplicates, conflicts, updates, transients and events."""

import json
import re

from harness import lineage
from samples import edges, inputs_of, note, of_type, with_lineage


def test_every_value_is_stored_as_given(site):
    document = note(
        "exact/ü ?#%+", longitude=-107.05838981425097, half=0.5, tiny=[5e-324, 3e-322, -7e-309],
        huge=1.7976931348623157e308, odd=2**53 + 1, lowest=-2**63, highest=2**64 - 1,
        text="\0\x1f\u2028😀e\u0301\\\"", nothing=None, empty={"": [], "_inner": {}}, flags=[True, False])
    site.run([document])
    (stored,) = site.export().values()
    assert stored.pop("_rev") and stored == document


def test_a_broken_envelope_is_refused_by_its_cause(embedded):
    broken = [
        ({"_id": "x"}, "dtype"), (note("x", "a.b"), "dtype"), (note("x", "a" * 65), "dtype"), (note("x", 7), "dtype"),
        (note(""), "_id"), (note(7), "_id"), (note("_design/x"), "_id"), (note("é" * 257), "512"),
        (note("x", _deleted=True), "_deleted"), (note("x", dataset=7), "dataset"), (note("x", sources="a"), "sources"),
        (note("x", transient="yes"), "transient"), (with_lineage(note("x"), depth="1"), "depth"),
        (with_lineage(note("x"), max_depth=-1), "max_depth"), (with_lineage(note("x"), actor_path="a"), "actor_path"),
        (with_lineage(note("x"), scope={"allow": ["a b"]}), "scope"), (note("x", count=2**64 + 1), "64 bits"),
        ({"dtype": "actorevent", "actorName": "a"}, "eventType")]
    longest = note("é" * 256, "a" * 64, _rev="9-stale")
    log = embedded.cli("run", embedded.write("in", [document for document, _ in broken] + [longest]), expect=1).stderr
    for number, (_, cause) in enumerate(broken, 1):
        assert re.search(rf"in:{number}: .*{cause}", log), (number, log)
    (stored,) = embedded.export().values()
    assert stored["_id"] == longest["_id"] and stored["_rev"].startswith("1-")


def test_a_missing_id_is_a_hash_of_the_content(embedded):
    summary = embedded.run([{"dtype": "note", "a": 1, "b": 2}, {"b": 2, "a": 1, "dtype": "note"}, {"dtype": "note"}])
    assert (summary["stored"], summary["duplicates"]) == (2, 1)
    assert embedded.run([{"dtype": "note"}])["duplicates"] == 1


def test_one_shot_targets_and_events_are_new_each_time(site):
    site.actor("probe")
    documents = [{"dtype": "target", "actor": "probe", "target": "x"},
                 {"dtype": "actorevent", "actorName": "outsider", "eventType": "started"}]
    site.run(documents)
    site.run(documents)
    events = site.json("events", "--actor", "outsider")
    stored = site.export()
    assert len(events) == len(stored) == len(of_type(stored, "target")) == len(site.calls("probe")) == 2
    assert all(re.fullmatch("[0-9A-Z]{26}", identifier) for identifier in [*stored, *(e["_id"] for e in events)])
    assert {"timestamp", "dtype", "details", "sourceId", "traceId"} <= set(events[0])


def test_what_brings_nothing_new_is_a_duplicate_and_anything_else_a_conflict(site):
    site.actor("watcher", on=["#"])
    first = note("n", colour="red", shape={"sides": 3, "filled": True}, sources=["a"], dateAdded=1)
    site.run([first])
    before = site.export()
    duplicates = [first, note("n"), note("n", colour="", extra=None, tags=[], shape={"sides": 3.0}),
                  {**first, "sources": ["b"], "dateAdded": 2, "_rev": "5-x", "dataset": "default"}]
    conflicts = [note("n", colour="blue"), note("n", colour="blue"), note("n", size=0)]
    summary = site.run(duplicates + conflicts, expect=1)
    assert (summary["duplicates"], summary["rejected"], summary["stored"]) == (4, 3, 0)
    assert site.export() == before and len(site.calls("watcher")) == 1

    letters = site.json("dead-letters")
    assert [letter["reason"] for letter in letters] == ["conflict"] * 2
    (blue,) = [letter for letter in letters if json.loads(letter["body"]) == conflicts[0]]
    site.cli("dead-letters", "replay", blue["id"], "--as-update")
    assert site.export()["n"]["colour"] == "blue" and len(site.json("dead-letters")) == 1


def test_an_update_merges_deeply_and_the_original_stays_a_duplicate(site):
    site.actor("editor", """
        say(update={"colour": "blue", "shape": {"filled": False}, "tags": ["c"], "sources": ["b"], "_rev": "7-x"})
        say(update={"_id": "unknown", "dtype": "memo", "colour": "green"})
    """, on=["new.note"])
    original = note("n", colour="red", shape={"sides": 3, "filled": True}, tags=["a", "b"], sources=["a"])
    site.run([original])
    stored = site.export()
    assert stored["unknown"]["colour"] == "green"
    assert {key: stored["n"][key] for key in original} == note(
        "n", colour="blue", shape={"sides": 3, "filled": False}, tags=["c"], sources=["a", "b"])
    assert "extensions" not in stored["n"]
    assert site.run([original])["duplicates"] == 1
    assert site.export() == stored


def test_only_a_change_of_content_is_announced(embedded):
    embedded.actor("editor", 'say(update=input["patch"])', on=["new.note"])
    embedded.actor("follower", on=["updated.note"])
    embedded.run([note("same", size=1, patch={"size": 1}), note("sourced", patch={"sources": ["b"]}),
                  note("changed", patch={"size": 2})])
    assert {i: d["_rev"][0] for i, d in embedded.export().items()} == {"same": "1", "sourced": "2", "changed": "2"}
    assert inputs_of(embedded, "follower") == ["changed"]


def test_a_transient_reaches_actors_and_is_never_stored(site):
    site.actor("echo", 'emit({"_id": "echo", "dtype": "memo"}); say(update={"seen": True})', on=["new.note"])
    summary = site.run([note("passing", transient=True)])
    assert (summary["transient"], summary["stored"]) == (1, 0)
    assert list(site.export()) == ["echo"]


def test_documents_of_the_09_generation(site):
    site.actor("modern", 'emit({"_id": "new", "dtype": "memo", "schema_version": "0.9.0", "data": {"a": 1}})',
               on=["new.url"], where={"path": "/x"})
    message = note("m", "message", schema_version="0.9.0", version=3, sources=[{"name": "feed"}], evidence=[],
                   date_added="2026-01-02T03:04:05Z", data={"content": "see https://a.test/x"})
    site.run([message])
    stored = site.export()
    assert stored["m"] == {**message, "_rev": stored["m"]["_rev"]}
    url, modern = stored["url:default:https://a.test/x"], stored["new"]
    assert (url["version"], url["sources"]) == ("0.8.0", ["feed", "url-extractor"])
    assert modern["sources"] == [{"name": "feed"}, {"name": "url-extractor"}, {"name": "modern"}]
    assert (modern["version"], modern["evidence"], lineage(modern)["depth"]) == (1, [], 2)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", modern["date_updated"]) and "dateAdded" not in modern


def test_a_schema_binds_only_documents_that_have_a_schema_version(embedded):
    schema = embedded.write("schema.json", '{"required": ["data"]}')
    documents = [note("flat"), note("good", schema_version="0.9.0", data={}), note("bad", schema_version="0.9.0")]
    embedded.run(documents, "--schema", schema, expect=1)
    assert set(embedded.export()) == {"flat", "good"}


def test_ingest_takes_any_predicate_and_an_actor_only_known_ones(embedded):
    embedded.actor("fan", 'emit({"_id": "idol", "dtype": "memo"}, predicate="admires")', on=["new.note"])
    embedded.run([note("r", "relation", source="a", target="b", predicate="envies"), note("n")], expect=1)
    (letter,) = embedded.json("dead-letters")
    assert "admires" in letter["message"]
    embedded.config["predicates"] = ["admires"]
    embedded.cli("dead-letters", "replay", letter["id"])
    assert edges(embedded.export()) == {("a", "envies", "b"), ("n", "admires", "idol")}
