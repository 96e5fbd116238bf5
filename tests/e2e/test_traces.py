"""A trace's state and counts, what it reached, and why."""

import time

from harness import eventually, quote
from samples import add_endless_actor, add_walker, node, node_id, node_names, note, release, walked


def test_a_chain_with_delays_is_never_reported_ended_early(site):
    site.actor("first", 'time.sleep(0.01); emit({"dtype": "second"})', on=["new.first"], concurrency=2)
    site.actor("second", 'say(target={"actor": "third", "target": "x", "delay": 0.05})', on=["new.second"])
    site.actor("third", """
        time.sleep(0.01)
        emit({"_id": "end-of-" + input["extensions"]["star_server"]["root_id"], "dtype": "end"})
    """)
    servers = [site.serve(), site.serve()]
    for batch in range(3):
        waiting = {f"r{batch}-{i}" for i in range(8)}
        for i, root in enumerate(waiting):
            servers[i % 2].post("/new/document/first", {"_id": root})

        def all_ended():
            for server in servers:
                for trace in server.list("/traces"):
                    if trace["root_id"] in waiting and trace["state"] != "running":
                        assert trace["state"] == "complete" and server.document("end-of-" + trace["root_id"])
                        waiting.remove(trace["root_id"])
            return not waiting
        eventually(all_ended)
    assert [len(site.calls(actor)) for actor in ("first", "second", "third")] == [24] * 3


def test_states_and_counts_by_http_and_command(site):
    add_walker(site, {"r": ["a", "b"], "a": ["c"], "c": ["d"]})
    site.write("hold-b", "")
    site.write("fail-b", "")
    server = site.serve("--max-depth", 2)
    server.post("/new/document/node", node("r"))
    trace = server.trace_of(node_id("r"))["id"]
    eventually(lambda: server.get(f"/traces/{trace}")["stops"], "the stop")
    assert site.json("traces", "wait", trace, "--timeout", 0.1, expect=4)["state"] == "running"

    release(site, "b")
    ended = site.json("traces", "wait", trace, expect=1)
    assert (ended["state"], ended["stops"]) == ("failed", {"depth": 1})
    assert {name: n for name, n in ended["counts"].items() if n} == {
        "done": 2, "failed": 1, "stopped": 1, "derived": 3, "new": 3}
    assert [ended] == [server.get(f"/traces/{trace}")] == site.json("traces", "--state", "failed")

    (site.folder / "fail-b").unlink()
    server.post(f"/dead-letters/{server.list('/dead-letters')[0]['id']}/replay")
    assert site.json("traces", "wait", trace, expect=3)["state"] == "truncated"
    for method, path in ("GET", ""), ("POST", "/cancel"), ("POST", "/continue"), ("GET", "/diff"):
        assert server.request(method, "/traces/absent" + path).status == 404


def test_show_draws_the_tree_with_its_stops(site):
    add_endless_actor(site)
    site.actor("picky", 'return {"error": "not today", "retry": False}', on=["new.name"], where={"name": "a.x"})
    site.run([note("x", "name")], "--max-depth", 2, expect=1)
    tree = site.cli("traces", "show", "x").stdout.split("\n\n")[1].splitlines()
    assert "not today" in tree[3]
    assert [line.split(" (")[0] if "picky" in line else line for line in tree] == [
        "x",
        "└─ prefixer",
        "   └─ a.x",
        "      ├─ picky: failed",
        "      └─ prefixer",
        "         └─ a.a.x",
        "            └─ prefixer: stopped (depth)"]


def test_why_gives_each_chain_and_each_actor_that_did_not_run(site):
    add_walker(site, {"r": ["a", "b"], "a": ["c"], "b": ["c"]})
    site.actor("picky", on=["new.node"], where={"name": "a"})
    site.run([node("r")], "--max-depth", 2, expect=3)
    why = site.json("why", node_id("c"))
    assert sorted([chain["root_id"], *(link["target"] for link in chain["links"])] for chain in why["chains"]) == [
        [node_id(name) for name in path] for path in ("rac", "rbc")]
    assert {(link["actor"], link["predicate"]) for chain in why["chains"] for link in chain["links"]} == {
        ("walker", "derived-from")}
    assert {(entry["actor"], entry["reason"]) for entry in why["not_run"]} == {("walker", "depth"), ("picky", "where")}
    assert f"→ {node_id('c')}  (walker, derived-from)" in site.cli("why", node_id("c")).stdout
    assert site.serve().get(f"/document/{quote(node_id('c'))}/why") == why
    assert "absent" in site.cli("why", "absent", expect=1).stderr


def test_why_ends_on_a_cycle(embedded):
    add_walker(embedded, {"r": ["a"], "a": ["b"], "b": ["a", "r"]})
    embedded.run([node("r")])
    (chain,) = embedded.json("why", node_id("b"))["chains"]
    assert [link["source"] for link in chain["links"]] == [node_id("r"), node_id("a")]


def test_a_trace_filter_includes_known_documents_that_a_target_passed_through(site):
    add_walker(site, {"r": ["known", "other"], "known": ["deep"], "asked": ["known", "fresh"]})
    site.actor("noter", 'say(event={"eventType": "seen"})', on=["new.node"])
    site.run([node("r")])
    site.cli("run", "--actor", "walker", "asked")
    trace = site.json("traces")[0]["id"]
    assert walked(site).count("deep") == 2

    exported = site.export("--trace", trace)
    assert node_names(exported.values()) == ["deep", "fresh", "known"]
    events = site.json("events", "--trace", trace)
    assert sorted(event["sourceId"] for event in events) == [node_id(name) for name in ("deep", "fresh", "known")]
    server = site.serve()
    assert {document["_id"]: document for document in server.list("/documents", trace=trace, limit=2)} == exported
    assert server.list("/events", trace=trace) == events
    assert {d["id"]: d["status"] for d in server.list(f"/traces/{trace}/documents") if d["dtype"] == "node"} == {
        node_id("known"): "unchanged", node_id("deep"): "unchanged", node_id("fresh"): "new"}


def test_a_short_path_after_a_long_one_expands_as_far_as_it_allows(site):
    add_walker(site, {"r": ["long1", "short"], "long1": ["long2"], "long2": ["meet"], "short": ["meet"],
                      "meet": ["x"], "x": ["y"], "y": ["z"]})
    site.write("hold-short", "")
    server = site.serve("--max-depth", 4)
    server.post("/new/document/node", node("r"))
    eventually(lambda: server.trace_of(node_id("r"))["stops"], "the long path to end")
    release(site, "short")
    assert server.ended(node_id("r"))["stops"] == {"depth": 1}
    assert node_names(server.list("/documents")) == ["long1", "long2", "meet", "r", "short", "x", "y"]
    assert walked(site) == ["long1", "long2", "meet", "r", "short", "x"]


def test_since_goes_by_a_documents_own_date(site):
    add_endless_actor(site)
    site.run([note("old", dateUpdated=1_000_000_000), note("recent", dateUpdated=int(time.time()) - 3600),
              note("old-09", schema_version="0.9.0", date_updated="2015-01-01T00:00:00Z"),
              note("x", "name", dateUpdated=1)], "--max-depth", 1, expect=3)
    assert set(site.export("--since", "2010-01-01", "--dtype", "note")) == {"old-09", "recent"}
    assert set(site.export("--since", "1d", "--dtype", "note")) == {"recent"}
    assert set(site.export("--since", "30m", "--dtype", "name")) == {"a.x"}
    for command in "traces", "events":
        assert len(site.json(command, "--since", "1h")) == 1
        assert site.json(command, "--since", "2999-01-01") == []
    assert "soon" in site.cli("export", "--since", "soon", expect=2).stderr
    assert [d["_id"] for d in site.serve().list("/documents", since="1d", dtype="note")] == ["recent"]


def test_ended_traces_and_events_expire_and_documents_do_not(site):
    site.config["keep"] = {"traces": 1, "events": 1}
    add_walker(site, {"ends": ["a"]})
    site.write("hold-stays", "")
    server = site.serve("--max-depth", 1)
    for name in "stays", "ends":
        server.post("/new/document/node", node(name))
    eventually(lambda: server.document(node_id("a")), "the output")
    eventually(lambda: not server.list("/traces", root=node_id("ends")) and not server.list("/events"), "expiry")
    assert server.trace_of(node_id("stays"))["state"] == "running"
    assert node_names(server.list("/documents")) == ["a", "ends", "stays"]
    assert server.get(f"/document/{quote(node_id('a'))}/why")["chains"][0]["root_id"] == node_id("ends")
