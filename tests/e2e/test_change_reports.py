"""A recurring target that reports what has changed."""

import json
import os

from harness import eventually
from samples import add_walker, node_id, release, wait_for_calls
from sources import recipe, reply


def show(site, graph):
    os.replace(site.folder / site.write("next.json", json.dumps(graph)), site.folder / "graph.json")


def watch(site, actor="walker", subject="r"):
    return site.cli("targets", "add", "--actor", actor, subject, "--every", 1, "--report-changes").stdout.strip()


def after_firings(server, target, count=2):
    """The changes, once so many more firings have begun and have been compared."""
    wanted = len(server.list("/traces", root=target)) + count + 1
    eventually(lambda: len(server.list("/traces", root=target)) >= wanted, "more firings")
    return server.list("/documents", dtype="change")


def test_a_difference_is_reported_once_and_a_failure_never(site):
    graph = {"r": ["a", {"name": "b", "size": 1}], "a": ["a1"], "b": ["b1"]}
    add_walker(site, graph)
    site.actor("listener", on=["new.change"])
    site.write("fail-b", "")
    server = site.serve()
    target = watch(site)
    assert after_firings(server, target, 1) == []
    (site.folder / "fail-b").unlink()
    site.write("fail-a", "")
    assert after_firings(server, target, 1) == []
    (site.folder / "fail-a").unlink()

    show(site, {**graph, "r": ["c", {"name": "b", "size": 2}]})
    wait_for_calls(site, "listener")
    (change,) = after_firings(server, target, 1)
    assert change["_id"] == f"change:{change['trace_id']}" and change["target_id"] == target
    assert (change["appeared"], change["gone"]) == ([node_id("c")], [node_id("a"), node_id("a1")])
    assert change["changes"] == [{"id": node_id("b"), "field": "size", "old": 1, "new": 2}]
    assert change["counts"] == {"appeared": 1, "gone": 2, "changes": 1, "relations_appeared": 1, "relations_gone": 2}
    assert server.ended(change["_id"])["id"] != change["trace_id"] and len(site.calls("listener")) == 1


def test_a_large_change_is_cut_and_keeps_its_counts(embedded, web):
    embedded.config["limits"] = {"max_document_bytes": 4000}
    add_walker(embedded, {}, on=[])
    embedded.config["actors"]["webhook"] = {
        "enabled": True, "on": ["new.change"], "options": {"url": f"{web.url}/hook", "allow_private": True}}
    web.pages = {"/hook": reply({})}
    server = embedded.serve()
    after_firings(server, watch(embedded), 0)
    wait_for_calls(embedded, "walker", 2)
    show(embedded, {"r": [f"n{number}" for number in range(200)]})
    eventually(web.paths)
    (change,) = server.list("/documents", dtype="change")
    assert change["cut"] and change["counts"]["appeared"] == 200 and 0 < len(change["appeared"]) < 200


def test_a_firing_is_skipped_while_the_one_before_runs(embedded):
    add_walker(embedded, {})
    embedded.write("hold-r", "")
    server = embedded.serve()
    target = watch(embedded)
    dues = set()
    eventually(lambda: dues.add(server.list("/schedules")[0]["next"]) or len(dues) > 2)
    assert len(server.list("/traces", root=target)) == 1
    release(embedded, "r")
    wait_for_calls(embedded, "walker", 2)


def test_a_firing_bypasses_the_cache(embedded, web):
    recipe(embedded, web, cache="7d", on=[])
    web.pages = {"/look/example.org": reply({"found": ["192.0.2.1"]})}
    server = embedded.serve()
    watch(embedded, "svc", "example.org")
    eventually(lambda: len(web.paths()) > 1)
    web.pages = {"/look/example.org": reply({"found": ["192.0.2.2"]})}
    (change,) = eventually(lambda: server.list("/documents", dtype="change"))
    assert (change["appeared"], change["gone"]) == (["host:default:192.0.2.2"], ["host:default:192.0.2.1"])


def test_reports_need_a_schedule_and_end_when_they_are_left_out(embedded):
    add_walker(embedded, {})
    adding = ["targets", "add", "--actor", "walker", "r"]
    assert "needs --every" in embedded.cli(*adding, "--report-changes", expect=2).stderr
    watch(embedded)
    assert embedded.json(*adding, "--every", 1)[0]["report_changes"] is False
