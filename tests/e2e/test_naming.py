"""Naming traces and dtypes, lists in `where`, and hints in what the commands print."""

import io

import networkx
from harness import quote
from samples import add_walker, inputs_of, node, node_id, note


def test_several_dtypes_give_them_all(site):
    site.run([note(f"{dtype}{number}", dtype) for dtype in "abc" for number in range(3)])
    expected = [f"{dtype}{number}" for dtype in "ab" for number in range(3)]
    assert sorted(site.export("--dtype", "a", "--dtype", "b")) == sorted(site.export("--dtype", "a,b,a")) == expected
    server = site.serve()
    for dtype, limit in (["a", "none", "b"], 3), ("a,b", 2):
        assert sorted(document["_id"] for document in server.list("/documents", dtype=dtype, limit=limit)) == expected


def test_a_trace_is_named_by_its_start_or_its_root(site):
    add_walker(site, {"root": ["a"], "a": ["b"]}, repeatable=False)
    done = site.cli("run", site.write("in.jsonl", [node("root")]))
    (trace,) = site.json("traces")
    reached = site.export("--trace", trace["id"])
    server = site.serve()
    for name in trace["id"][:8], node_id("root"):
        assert site.export("--trace", name) == reached and len(site.json("events", "--trace", name)) == 1
        assert site.json("traces", "show", name)["id"] == server.get(f"/traces/{quote(name)}")["id"] == trace["id"]
        assert len(server.list("/documents", trace=name)) == 3 and len(server.list("/events", trace=name)) == 1
        assert len(server.list(f"/traces/{quote(name)}/steps")) == 2
    assert list(site.export("--trace", trace["id"], "--query", "name:a")) == [node_id("a")]
    for command in "export", "events":
        assert 'no trace is known as "nope"' in site.cli(command, "--trace", "nope").stderr
    for text in done.stderr, site.cli("traces", "show", trace["id"]).stdout, site.cli("why", node_id("a")).stdout:
        assert "repeatable" in text


def test_a_start_that_fits_several_traces_is_refused(embedded):
    embedded.actor("any", on=["new.note"])
    embedded.run([note(name, extensions={"star_server": {"trace_id": f"case-{name}"}}) for name in ("one", "two")])
    assert "several traces" in embedded.cli("traces", "cancel", "case", expect=2).stderr
    assert embedded.json("traces", "show", "case-o")["id"] == "case-one"


def test_a_list_in_where_takes_any_of_its_members(embedded):
    embedded.actor("picky", on=["new.note"], where={"colour": ["red", 5], "dataset": ["default", "other"]})
    embedded.run([note("member", colour="red"), note("number", colour=5.0), note("equal", colour=["red", 5]),
                  note("blue", colour="blue"), note("none"), note("elsewhere", colour="red", dataset="x")])
    assert inputs_of(embedded, "picky") == ["equal", "member", "number"]


def test_expect_says_when_all_that_matched_is_errors(embedded):
    embedded.actor("broken", 'return {"error": "no key", "retry": False}')
    embedded.write("expected.json", embedded.cli("test-actor", "broken", "x", "--json", expect=1).stdout)
    assert "all that matched is errors" in embedded.cli("test-actor", "broken", "x", "--expect", "expected.json").stdout


def test_graphml_keeps_fields_whose_names_are_taken(embedded):
    embedded.run([note("n", id="own", label="text", data={"_label": "inner"})])
    graph = networkx.read_graphml(io.StringIO(embedded.cli("export", "--format", "graphml").stdout))
    assert graph.nodes["n"].items() >= {"_id": "n", "__id": "own", "_label": "inner", "__label": "text"}.items()
