"""What changed between two firings of a target."""

import json

from harness import eventually
from samples import add_walker, node_id


def request(site, *arguments, **options):
    """Gives the walker its target anew. Returns the trace's id."""
    site.cli("run", "--actor", "walker", "r", *arguments, **options)
    return site.json("traces")[0]["id"]


def names_in(diff):
    return {kind: sorted(identifier.removeprefix(node_id("")) for identifier in diff[kind])
            for kind in ("appeared", "changed", "gone", "not_looked_at") if diff[kind]}


def test_appeared_changed_gone_and_not_looked_at(site):
    add_walker(site, {"r": ["same", "lost", "broken", {"name": "grows", "size": 1}], "lost": ["lost-1"],
                      "broken": ["hidden"], "hidden": ["hidden-1"]})
    earlier = request(site)
    site.write("graph.json", json.dumps({"r": ["same", "fresh", "broken", {"name": "grows", "size": 2}]}))
    site.write("fail-broken", "")
    later = request(site, expect=1)

    diff = site.json("traces", "diff", earlier, later)
    assert names_in(diff) == {"appeared": ["fresh"], "changed": ["grows"], "gone": ["lost", "lost-1"],
                              "not_looked_at": ["hidden", "hidden-1"]}
    assert f"not looked at  {node_id('hidden')}\n" in site.cli("traces", "diff", earlier, later).stdout
    assert site.serve().get(f"/traces/{later}/diff?before={earlier}") == diff


def test_what_lies_behind_a_stop_is_never_gone(embedded):
    add_walker(embedded, {"r": ["a", "b"], "a": ["c"]})
    whole = request(embedded)
    assert "Nothing changed" in embedded.cli("traces", "diff", whole, request(embedded)).stdout
    for flags, unseen in (["--max-depth", 1], "c"), (["--max-fanout", 1], "b"), (["--max-depth", 0], "abc"):
        cut = request(embedded, *flags, expect=3)
        assert names_in(embedded.json("traces", "diff", whole, cut)) == {"not_looked_at": list(unseen)}


def test_a_firing_is_compared_with_the_one_before(site):
    add_walker(site, {"r": ["a"]})
    target = {"_id": "watch", "dtype": "target", "actor": "walker", "target": "r", "recurring": True, "delay": 3600}
    site.run([target])
    assert "first firing" in site.cli("traces", "diff", "watch", expect=1).stderr

    site.write("graph.json", json.dumps({"r": ["b"]}))
    server = site.serve()
    server.call("PATCH", "/document/watch", {"dtype": "target", "delay": 1})
    eventually(lambda: len(server.list("/traces", root="watch")) > 1, "a second firing")
    server.call("PATCH", "/document/watch", {"dtype": "target", "delay": 3600})
    *_, second, first = (trace["id"] for trace in server.list("/traces", root="watch"))
    site.cli("traces", "wait", second)
    diff = site.json("traces", "diff", second)
    assert (diff["before"], names_in(diff)) == (first, {"appeared": ["b"], "gone": ["a"]})


def test_a_move_between_known_documents_and_a_third_traces_change_are_seen(site):
    add_walker(site, {"r": ["name", "one", "two"], "name": ["one"]})
    earlier = request(site)
    site.actor("third", f'say(update={{"_id": "{node_id("two")}", "owner": "new"}})', on=["new.note"])
    site.run([{"dtype": "note"}])
    site.write("graph.json", json.dumps({"r": ["name", "one", "two"], "name": ["two"]}))
    later = request(site)

    diff = site.json("traces", "diff", earlier, later)
    assert names_in(diff) == {"changed": ["two"]}
    assert diff["changes"] == [{"id": node_id("two"), "field": "owner", "new": "new"}]
    assert [[relation["target"] for relation in diff[f"relations_{kind}"]] for kind in ("appeared", "gone")] == [
        [node_id("two")], [node_id("one")]]
    text = site.cli("traces", "diff", earlier, later).stdout
    assert 'owner: (none) → "new"' in text and f"gone           {node_id('name')} → {node_id('one')}" in text
