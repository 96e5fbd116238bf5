"""Each derivation of a document, and a user's supplying it, is on record for as long as the document exists."""

from harness import eventually, quote
from outsider import child_of, dead_letters, stored
from samples import add_walker, node, node_id, note, of_type, with_lineage


def origins(site, identifier):
    """(input, actor, the stored document that it rests on) of each; "supplied" for a user's."""
    found = site.json("why", identifier)["origins"]
    return sorted((o["input_id"].split(":")[0] if o.get("rests_on") != o["input_id"] else o["input_id"],
                   o.get("actor"), o.get("rests_on")) if "input_id" in o else ("supplied",) for o in found)


def test_every_origin_outlasts_its_trace_and_not_its_document(site):
    add_walker(site, {"one": ["x"], "two": ["x"]})
    site.run([node("one")])
    site.run([node("two"), node("x")])
    expected = [(node_id(name), "walker", node_id(name)) for name in ("one", "two")] + [("supplied",)]
    assert origins(site, node_id("x")) == expected
    assert {o.get("trace_id") for o in site.json("why", node_id("x"))["origins"]} == {
        None, *(site.json("traces", "--root", node_id(name))[0]["id"] for name in ("one", "two"))}
    assert "a user supplied it" in site.cli("why", node_id("x")).stdout

    site.config["keep"] = {"traces": 1}
    server = site.serve()
    eventually(lambda: not server.list("/traces"), "expiry")
    assert (origins(site, node_id("x")), origins(site, node_id("one"))) == (expected, [("supplied",)])
    server.call("DELETE", f"/document/{quote(node_id('x'))}")
    server.post("/new/document/node", node("x"))
    assert origins(site, node_id("x")) == [("supplied",)]


def test_an_origin_passes_through_transients_and_an_edge_is_none(site):
    site.actor("hinter", """
        emit({"dtype": "hint", "transient": True})
        say(relate={"source": input["_id"], "target": "other", "predicate": "related-to"})
        say(update={"_id": "made", "dtype": "sheet"})
    """, on=["new.note"])
    site.actor("finder", 'emit({"_id": "found", "dtype": "find"})', on=["new.hint"])
    site.run([note("other", "page"), note("r")])
    assert origins(site, "found") == [("hint", "finder", "r")]
    assert origins(site, "made") == [("r", "hinter", "r")]
    assert origins(site, "other") == [("supplied",)]


def test_an_update_with_a_lineage_does_not_replace_the_first_origin(site):
    add_walker(site, {"r": ["x"]})
    site.run([node("r")])
    site.serve().call("PATCH", f"/document/{quote(node_id('x'))}", with_lineage({}, parent_id="elsewhere", depth=3))
    assert origins(site, node_id("x")) == [(node_id("r"), "walker", node_id("r"))]


def test_an_external_actors_answer_to_a_transient_rests_on_its_stored_ancestor(distributed, outsider):
    distributed.actor("hinter", 'emit({"dtype": "hint", "transient": True})', on=["new.note"])
    outsider.listen("hints", "documents.ingest.hint")
    server = distributed.serve()
    server.post("/new/document/note", note("r"))
    (hint,) = outsider.heard("hints", 1)
    outsider.ingest(child_of(hint.json, "remote", _id="found", dtype="find"))
    outsider.ingest(child_of(stored(server, "found"), "remote", _id="deeper", dtype="find"))
    stored(server, "deeper")
    assert origins(distributed, "found") == [("hint", "remote", "r")]
    assert origins(distributed, "deeper") == [("found", "remote", "found")]


def test_why_and_export_agree_on_a_relations_ends(site):
    relation = note("link", "relation", data={"subject": {"document_id": "a"}, "object": ["b", {"id": "c"}]})
    site.run([note("a"), note("b"), note("c"), relation])
    for end in "bc":
        assert f'"a" -> "{end}"' in site.cli("export", "--format", "dot").stdout
        assert [link["source"] for chain in site.json("why", end)["chains"] for link in chain["links"]] == ["a"]


def test_relations_made_from_relations_use_up_the_budget(site):
    site.actor("breeder", """
        for n in range(3):
            say(relate={"source": input["_id"], "target": f"end{n}", "predicate": "related-to"})
    """, on=["new.relation"], repeatable=True)
    summary = site.run([note("seed", "relation", source="a", target="b")], "--max-documents", 100, expect=3)
    assert set(summary["stops"]) == {"documents"}
    assert len(of_type(site.export(), "relation")) == 1 + 102
    assert site.json("traces")[0]["counts"]["derived"] == 0


def test_so_do_an_external_actors(distributed, outsider):
    server = distributed.serve("--max-documents", 2)
    outsider.listen("test.new", "documents.new.relation")
    seed = with_lineage(note("seed", "relation"), trace_id="t", root_id="seed", actor_path=["seed"], depth=0, hop=1)
    server.post("/new/document/relation", seed)
    # One at a time, since batches that are ingested side by side may overshoot.
    for n in range(2):
        outsider.ingest(child_of(seed, "remote", _id=f"r{n}", dtype="relation"))
        outsider.heard("test.new", n + 2)
    outsider.ingest(child_of(seed, "remote", _id="r2", dtype="relation"))
    assert [letter["reason"] for letter in dead_letters(server, 1)] == ["budget"]
