"""What the runtime writes on an actor's outputs."""

import hashlib
import re

from harness import lineage
from samples import add_walker, edges, inputs_of, node, node_id, note, of_type, walked


def test_the_runtime_writes_lineage_envelope_and_relation(site):
    site.actor("first", """
        forged = {"star_server": {"depth": 0, "max_depth": 99, "actor_path": []}, "own": 1}
        emit({"_id": "child", "dtype": "memo", "text": "a", "extensions": forged})
    """, on=["new.note"])
    site.actor("second", 'emit({"_id": "leaf", "dtype": "leaf", "dataset": "other"}, predicate="mentions")',
               on=["new.memo"])
    site.run([note("root", dataset="démo", sources=["feed"])])
    stored = site.export()
    child, leaf = stored["child"], stored["leaf"]
    (trace,) = site.json("traces")
    assert "extensions" not in stored["root"] and child["extensions"]["own"] == 1
    assert lineage(leaf).items() >= {
        "trace_id": trace["id"], "root_id": "root", "parent_id": "child", "actor_path": ["seed", "first", "second"],
        "depth": 2, "hop": 3, "max_depth": 8, "max_hops": 32, "input_hash": lineage(child)["output_hash"]}.items()
    assert re.fullmatch("sha256:[0-9a-f]{64}", lineage(leaf)["output_hash"])
    assert (child["dataset"], leaf["dataset"], leaf["sources"]) == ("démo", "other", ["feed", "first", "second"])
    assert child["version"] == "0.8.0" and child["dateAdded"] == child["dateUpdated"] > 1_700_000_000
    assert edges(stored) == {("root", "derived-from", "child"), ("child", "mentions", "leaf")}
    relation = stored["relation:" + hashlib.sha256("5:démo|4:root|12:derived-from|5:child".encode()).hexdigest()]
    assert lineage(relation)["trace_id"] == trace["id"]


def test_an_id_is_the_actors_own_or_from_its_key_or_a_hash(embedded):
    embedded.actor("maker", """
        emit({"_id": "own", "dtype": "owned"}, key="ignored")
        for dataset, key in ("a", "b:c"), ("a:b", "c"), ("a", "k" * 600), ("a", "k" * 601):
            emit({"dtype": "keyed", "dataset": dataset}, key=key)
        for number in 1, 1, 2:
            emit({"dtype": "hashed", "number": number})
    """, on=["new.note"])
    embedded.run([note("n1"), note("n2")])
    stored = embedded.export()
    assert list(of_type(stored, "owned")) == ["own"]
    assert len(of_type(stored, "keyed")) == 4 and "keyed:a:b:c" in stored
    assert len(of_type(stored, "hashed")) == 4
    assert max(len(identifier.encode()) for identifier in stored) <= 512

    embedded.run([note("n1"), note("n2")], "--data", "elsewhere")
    assert set(embedded.export("--data", "elsewhere")) == set(stored)


def test_an_entity_reached_two_ways_is_one_document_expanded_once(site):
    add_walker(site, {"root": ["a", "b"], "a": [{"name": "c", "size": 1, "colour": ""}],
                      "b": [{"name": "c", "size": None, "colour": "red"}], "c": ["d"]})
    site.run([node("root")])
    stored = site.export()
    assert (stored[node_id("c")]["size"], stored[node_id("c")]["colour"]) == (1, "red")
    assert {source for source, _, target in edges(stored) if target == node_id("c")} == {node_id("a"), node_id("b")}
    assert walked(site) == ["a", "b", "c", "d", "root"]


def test_an_entity_found_again_takes_new_values_and_keeps_its_ancestry(embedded):
    embedded.actor("finder", 'emit({"dtype": "thing", "size": input["size"]}, key="k")', on=["new.note"])
    embedded.run([note("n1", size=1, sources=["one"])])
    embedded.run([note("n2", size=2, sources=["two"])])
    thing = embedded.export()["thing:default:k"]
    assert (thing["size"], thing["sources"], lineage(thing)["parent_id"]) == (2, ["one", "finder", "two"], "n1")


def test_many_messages_that_link_one_domain_cause_one_lookup(site):
    site.actor("lookup", on=["new.domain"])
    site.run([note(f"m{i}", "message", content=f"https://a.test/{i}") for i in range(100)])
    assert inputs_of(site, "lookup") == ["domain:default:a.test"]


def test_a_relation_starts_from_the_nearest_stored_ancestor(site):
    site.actor("guess", 'emit({"_id": "guess", "dtype": "guess"})', on=["new.note"], transient=True)
    site.actor("confirm", 'emit({"_id": "fact", "dtype": "fact"})', on=["new.guess"])
    site.run([note("root")])
    stored = site.export()
    assert "guess" not in stored and edges(stored) == {("root", "derived-from", "fact")}
    assert lineage(stored["fact"])["depth"] == 2


def test_an_update_costs_a_hop_and_no_depth(embedded):
    embedded.actor("editor", 'say(update={"seen": True})', on=["new.note"])
    embedded.actor("follower", 'emit({"_id": "leaf", "dtype": "leaf"})', on=["updated.note"])
    embedded.run([note("root")])
    leaf = lineage(embedded.export()["leaf"])
    assert (leaf["root_id"], leaf["depth"], leaf["hop"]) == ("root", 1, 3)


def test_an_actor_makes_targets_relations_and_events(site):
    site.actor("planner", """
        say(target={"actor": "doer", "target": input["_id"], "delay": 0.2})
        say(relate={"source": input["_id"], "target": "elsewhere", "predicate": "links-to", "note": "seen"})
        say(event={"eventType": "planned", "details": "one job"})
    """, on=["new.note"])
    site.actor("doer", 'emit({"_id": "result", "dtype": "memo", "about": request["document"]["text"]})')
    assert site.run([note("root", text="hello")])["traces"] == {"complete": 1}
    stored = site.export()
    assert stored["result"]["about"] == "hello"
    assert lineage(stored["result"])["actor_path"] == ["seed", "planner", "doer"]
    assert ("root", "links-to", "elsewhere") in edges(stored)
    (event,) = site.json("events", "--type", "planned")
    assert (event["actorName"], event["details"], event["sourceId"], event["traceId"]) == (
        "planner", "one job", "root", lineage(stored["result"])["trace_id"])
