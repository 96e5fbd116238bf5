"""Work that several traces come to is done once, and each of them waits for it, shows it and gets past it."""

import pytest
from harness import ROOT, eventually
from samples import (add_walker, inputs_of, node, node_id, node_names, note, of_type, release, wait_for_calls, walked,
                     with_lineage)


def trace(server, name):
    return server.trace_of(node_id(name))


def waits_on(server, name):
    return eventually(lambda: trace(server, name)["waiting_on"], f"the trace of {name} to wait")


def hold(site, *names):
    for name in names:
        site.write(f"hold-{name}", "")


def test_one_traces_cycle_stop_does_not_bind_another(site):
    site.actor("one", """
        dtype, name = {"first": ("p", "x"), "y": ("found", "z")}[input["name"]]
        emit({"dtype": dtype, "name": name}, key=name)
    """, on=["new.q"])
    site.actor("two", 'emit({"dtype": "q", "name": "y"}, key="y")', on=["new.p"])
    site.actor("other", 'emit({"dtype": "p", "name": "x"}, key="x")', on=["new.s"])
    assert site.run([note("first", "q", name="first")])["stops"] == {"cycle": 1}
    assert not of_type(site.export(), "found")
    assert site.run([note("second", "s")])["state"] == "complete"
    assert list(of_type(site.export(), "found")) == ["found:default:z"]
    assert len(site.calls("two")) == 1


def test_one_ways_cycle_stop_does_not_bind_another_in_the_same_trace(site):
    emit_x = 'emit({"dtype": "p"}, key="x")'
    site.actor("once", f'{emit_x} if input["dtype"] == "root" else emit({{"dtype": "found"}})',
               on=["new.root", "new.q"])
    site.actor("slow", f'wait_for_file("go"); {emit_x}', on=["new.root"])
    site.actor("two", 'emit({"dtype": "q"}, key="y")', on=["new.p"])
    server = site.serve()
    server.post("/new/document/root", {"_id": "r"})
    eventually(lambda: server.trace_of("r")["stops"], "the cycle stop")
    site.write("go", "")
    assert server.ended("r")["stops"] == {}
    assert len(server.list("/documents", dtype="found")) == 1


def test_a_trace_waits_for_what_it_shares_and_for_nothing_else(site):
    add_walker(site, {"one": ["shared", "aside"], "two": ["shared"], "shared": ["below"]}, concurrency=4)
    hold(site, "shared", "below", "aside")
    server = site.serve()
    server.post("/new/document/node", node("one"))
    wait_for_calls(site, "walker", 3)
    server.post("/new/document/node", node("two"))
    owner = trace(server, "one")["id"]
    assert waits_on(server, "two") == [owner]
    assert f"Waits for  {owner}" in site.cli("traces", "show", node_id("two")).stdout

    release(site, "shared")
    eventually(lambda: "below" in walked(site), "the step below")
    assert site.json("traces", "wait", node_id("two"), "--timeout", 0.5, expect=4)["waiting_on"] == [owner]
    release(site, "below")
    ended = server.ended(node_id("two"))
    assert (ended["state"], ended["waiting_on"], trace(server, "one")["state"]) == ("complete", [], "running")
    assert {name: n for name, n in ended["counts"].items() if n} == {
        "done": 1, "shared": 1, "derived": 1, "unchanged": 1}


def test_two_traces_that_wait_for_each_other_both_end(site):
    add_walker(site, {"one": ["a"], "two": ["b"], "a": ["b", "slow-a"], "b": ["a", "slow-b"]}, concurrency=4)
    hold(site, "a", "b", "slow-a", "slow-b")
    server = site.serve()
    for name in "one", "two":
        server.post("/new/document/node", node(name))
    wait_for_calls(site, "walker", 4)
    release(site, "a")
    release(site, "b")
    for name, other in ("one", "two"), ("two", "one"):
        assert waits_on(server, name) == [trace(server, other)["id"]]
    release(site, "slow-a")
    release(site, "slow-b")
    assert [server.ended(node_id(name))["state"] for name in ("one", "two")] == ["complete"] * 2
    assert walked(site) == ["a", "b", "one", "slow-a", "slow-b", "two"]


@pytest.mark.parametrize("failing", ["shared", "below"])
def test_a_shared_failure_fails_the_trace_until_it_is_replayed(site, failing):
    add_walker(site, {"one": ["shared"], "two": ["shared"], "shared": ["below"], "below": ["leaf"]})
    site.write(f"fail-{failing}", "")
    site.run([node("one")], expect=1)
    assert site.run([node("two")], expect=1)["traces"] == {"failed": 1}
    (site.folder / f"fail-{failing}").unlink()
    server = site.serve()
    (letter,) = server.list("/dead-letters")
    server.post(f"/dead-letters/{letter['id']}/replay")
    assert server.ended(node_id("two"))["state"] == "complete"
    assert "leaf" in walked(site)


def test_a_budget_that_holds_back_shared_work_truncates_and_can_be_raised(site):
    add_walker(site, {"one": ["a"], "two": ["a"], "a": ["b"], "b": ["c"]})
    for name in "one", "two":
        assert site.run([node(name)], "--max-depth", 2, expect=3)["stops"] == {"depth": 1}
    server = site.serve()
    server.post(f"/traces/{trace(server, 'two')['id']}/continue", {"max_depth": 9})
    assert (server.ended(node_id("two"))["state"], trace(server, "one")["state"]) == ("complete", "truncated")
    assert walked(site) == ["a", "b", "c", "one", "two"]


def test_every_view_follows_shared_steps_and_marks_them(site):
    add_walker(site, {"one": ["a", "aside"], "two": ["a"], "a": ["b"], "b": ["c", "d"]})
    site.run([node("one")])
    assert site.run([with_lineage(node("two"), max_documents=2)])["state"] == "complete"
    server = site.serve()
    owner, sharer = trace(server, "one")["id"], trace(server, "two")
    assert sharer["counts"]["derived"] == 1

    exported = site.export("--trace", sharer["id"])
    assert (node_names(exported.values()), len(of_type(exported, "relation"))) == (["a", "b", "c", "d", "two"], 4)
    assert {d["_id"]: d for d in server.list("/documents", trace=sharer["id"], limit=1)} == exported
    reached = server.list(f"/traces/{sharer['id']}/documents")
    assert {d["id"] for d in reached if d.get("shared")} == set(map(node_id, "bcd"))
    for limit in 1, 2, 100:
        steps = server.list(f"/traces/{sharer['id']}/steps", limit=limit)
        assert sorted((s["input_id"], s["state"], s.get("owner"), len(s["outputs"])) for s in steps) == [
            *((node_id(name), "shared", owner, n) for name, n in zip("abcd", (1, 2, 0, 0))),
            (node_id("two"), "done", None, 1)]
    tree = site.cli("traces", "show", node_id("two")).stdout
    assert tree.count(f"walker [shared, belongs to trace {owner}]") == 4
    assert node_id("d") in tree and "aside" not in tree


def test_the_example_shows_all_below_each_message(embedded):
    messages = ROOT / "examples" / "messages.jsonl"
    embedded.cli("run", messages)
    embedded.cli("run", "-", "--data", "alone", stdin=messages.read_text().splitlines()[3])
    alone = embedded.export("--data", "alone")
    assert {i for i, d in embedded.export("--trace", "message-4").items() if d["dtype"] != "relation"} == {
        i for i, d in alone.items() if d["dtype"] != "relation"}


def test_many_roots_on_one_hub_do_not_each_copy_its_children(site):
    roots, children = [f"root{n}" for n in range(30)], [f"child{n}" for n in range(100)]
    add_walker(site, {**{root: ["hub"] for root in roots}, "hub": children})
    summary = site.run([node(root) for root in roots], "--max-documents", 60, expect=3)
    assert summary["traces"] == {"complete": 29, "truncated": 1}
    assert walked(site) == sorted([*roots, "hub", *children])
    # The owner's stops, and one more trace that takes them up.
    steps = sum(t["counts"][state] for t in site.json("traces") for state in ("done", "stopped", "shared"))
    assert steps == 2 * len(roots) + 2 * len(children)


def test_a_requests_step_is_shared_by_way_of_another_trace(site):
    add_walker(site, {"asked": ["x"], "above": ["x"], "one": ["above"], "two": ["above"]})
    site.cli("run", "--actor", "walker", "asked")
    for name in "one", "two":
        site.run([node(name)])
    assert sorted(call["input"].get("name", "") for call in site.calls("walker")) == ["", "above", "one", "two", "x"]


def test_shared_work_is_held_against_the_present_config(site):
    add_walker(site, {"a": ["b"], "b": ["c"]}, repeatable=False)
    site.actor("starter", 'emit({"dtype": "node", "name": "a"}, key="a")', on=["new.start"])
    site.actor("retired", on=["new.node"], where={"name": "b"})
    site.run([note("first", "start")], "--max-depth", 2, expect=3)
    del site.config["actors"]["retired"]
    site.config["actors"]["walker"]["repeatable"] = True
    assert site.run([note("second", "start")])["traces"] == {"complete": 1}
    assert (walked(site), site.calls("retired")) == (["a", "b", "c"], [])


def test_a_shorter_way_above_a_deleted_input_comes_to_rest(site):
    add_walker(site, {"r": ["long", "short"], "long": ["longer"], "longer": ["meet"], "short": ["meet"]})
    site.actor("later")
    site.actor("delayer", 'say(target={"_id": "t", "actor": "later", "target": "x", "delay": 3})',
               on=["new.node"], where={"name": "meet"})
    hold(site, "short")
    server = site.serve()
    server.post("/new/document/node", node("r"))
    eventually(lambda: server.request("DELETE", "/document/t").status == 200, "the target")
    eventually(lambda: trace(server, "r")["stops"], "the stop")
    release(site, "short")
    assert server.ended(node_id("r"))["stops"] == {"deleted": 1}


def test_traces_that_reach_an_input_at_the_same_moment_run_it_once(site):
    for name in "left", "right":
        site.actor(name, """
            wait_for_file("go")
            for n in range(40):
                emit({"dtype": "hub"}, key=f"{input['round']}-{n}")
        """, on=[f"new.{name}"], concurrency=2)
    site.actor("lookup", on=["new.hub"], concurrency=2)
    servers = [site.serve(), site.serve()]
    roots = [(dtype, n) for n in range(6) for dtype in ("left", "right")]
    for i, (dtype, n) in enumerate(roots):
        servers[i % 2].post(f"/new/document/{dtype}", {"_id": f"{dtype}{n}", "round": n})
    site.write("go", "")
    assert {servers[0].ended(f"{dtype}{n}")["state"] for dtype, n in roots} == {"complete"}
    assert inputs_of(site, "lookup") == sorted(f"hub:default:{r}-{n}" for r in range(6) for n in range(40))
