"""Stopping a trace, and taking it further."""

import re
import shlex

import pytest
from harness import eventually
from samples import (add_walker, is_running, node, node_id, node_names, release, wait_for_calls, walked, with_lineage)

GRAPH = {"r": ["a"], "a": ["b"], "b": ["c", "d", "e"], "e": ["f"]}
ALL = ["a", "b", "c", "d", "e", "f", "r"]


def test_a_cancelled_trace_stays_cancelled_over_a_restart_and_the_other_completes(site):
    add_walker(site, {"one": ["one-1"], "two": ["two-1"]})
    server = site.serve()
    for name in "one", "two":
        site.write(f"hold-{name}", "")
        server.post("/new/document/node", node(name))
    wait_for_calls(site, "walker", 2)
    server.post(f"/traces/{server.trace_of(node_id('one'))['id']}/cancel")
    server.kill()
    release(site, "one")
    release(site, "two")

    server = site.serve()
    assert server.ended(node_id("two"))["state"] == "complete"
    assert site.json("traces", "wait", node_id("one"), expect=3)["state"] == "cancelled"
    assert node_names(server.list("/documents")) == ["one", "two", "two-1"]
    assert walked(site).count("one") == 1


def test_cancel_from_elsewhere_ends_a_hanging_step_and_continue_resumes_it(site):
    add_walker(site, GRAPH, timeout=3600)
    site.write("hold-b", "")
    servers = [site.serve(), site.serve()]
    servers[0].post("/new/document/node", node("r"))
    wait_for_calls(site, "walker", 3)
    trace = site.json("traces", "cancel", node_id("r"))["id"]
    assert [server.ended(node_id("r"))["state"] for server in servers] == ["cancelled"] * 2
    eventually(lambda: not is_running(site.calls("walker")[2]["pid"]), "the hanging child to be ended")

    release(site, "b")
    servers[1].post(f"/traces/{trace}/continue")
    assert servers[0].ended(node_id("r"))["state"] == "complete"
    assert walked(site) == sorted(ALL + ["b"])
    assert servers[0].list("/dead-letters") == []


def test_cancel_ends_a_run_that_waits_for_a_delayed_target(site):
    site.actor("later", 'say(target={"actor": "later", "target": "x", "delay": 3600})', repeatable=True)
    run = site.start("run", site.write("root", [{"_id": "t", "dtype": "target", "actor": "later", "target": "x"}]))
    wait_for_calls(site, "later")
    eventually(lambda: "waits until" in site.cli("traces", "show", "t", expect=None).stdout, "the delay")
    site.cli("traces", "cancel", "t")
    assert run.wait() == 3 and "cancelled" in run.log


@pytest.mark.parametrize("reason", ["depth", "hops", "documents", "fanout"])
def test_continue_resumes_each_kind_of_truncation(site, reason):
    add_walker(site, GRAPH)
    site.config["limits"] = {f"max_{reason}": 2}
    server = site.serve()
    server.post("/new/document/node", node("r"))
    trace = server.ended(node_id("r"))
    assert (trace["state"], trace["stops"]) == ("truncated", {reason: 1})
    path = f"/traces/{trace['id']}/continue"
    for budgets in {f"max_{reason}": 1}, {"max_dept": 9}, {"max_depth": "9"}:
        assert server.request("POST", path, budgets).status == 422

    server.post(path, {f"max_{reason}": 20})
    trace = server.ended(node_id("r"))
    assert (trace["state"], trace["stops"], trace["counts"]["new"]) == ("complete", {}, 6)
    assert node_names(server.list("/documents")) == ALL
    # What a step left out is not kept, so that one step runs again.
    assert walked(site) == sorted(ALL + ["b"] * (reason == "fanout"))


def test_run_says_how_to_continue_and_that_command_works(embedded):
    add_walker(embedded, GRAPH)
    done = embedded.cli("run", embedded.write("root", [node("r")]), "--max-depth", 2, "--data", "my data", expect=3)
    for code in 3, 0:
        command = shlex.split(re.search("starflow (traces continue .*)", done.stderr).group(1))
        done = embedded.cli(*command, bare=True, expect=code)
    assert walked(embedded) == ALL


def test_cancelling_a_trace_passes_a_shared_step_to_the_other(site):
    add_walker(site, {"one": ["shared"], "two": ["shared"], "shared": ["leaf"]})
    site.write("hold-shared", "")
    server = site.serve()
    server.post("/new/document/node", node("one"))
    wait_for_calls(site, "walker", 2)
    server.post("/new/document/node", node("two"))
    eventually(lambda: server.trace_of(node_id("two"))["waiting_on"], "the second trace to share the step")
    server.post(f"/traces/{server.trace_of(node_id('one'))['id']}/cancel")
    release(site, "shared")
    eventually(lambda: "leaf" in walked(site), "the shared step's output")
    assert [server.ended(node_id(name))["state"] for name in ("one", "two")] == ["cancelled", "complete"]


@pytest.mark.parametrize("budget", [{"max_depth": 1}, {"max_depth": 2}, {"max_fanout": 1}], ids=str)
def test_a_truncated_trace_costs_a_later_one_nothing(site, budget):
    add_walker(site, {"one": ["shared"], "two": ["shared"], "shared": ["a", "b"], "a": ["leaf"]})
    site.run([with_lineage(node("one"), **budget)], expect=3)
    assert site.run([node("two")])["state"] == "complete"
    assert node_names(site.export().values()) == ["a", "b", "leaf", "one", "shared", "two"]
