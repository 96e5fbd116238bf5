"""`related`, `path`, `common` and `why`, against a plain breadth-first search."""

import random

import networkx
import pytest
from harness import SANITIZED, quote
from samples import add_walker, node, node_id, note, with_lineage


def relation(source, predicate, target):
    return note(f"{source} {predicate} {target}", "relation", source=source, target=target, predicate=predicate)


def ids(entries):
    return [entry["id"] for entry in entries]


def delete(server, identifier):
    server.call("DELETE", f"/document/{quote(identifier)}")


@pytest.mark.parametrize("seed", [1, 2])
def test_walks_agree_with_a_breadth_first_search(site, seed):
    dice = random.Random(seed)
    dtypes = {f"n{number}": dice.choice(["odd", "even"]) for number in range(60)}
    names = [*dtypes, "never-stored"]
    links = {(dice.choice(names), dice.choice(["uses", "owns"]), dice.choice(names)) for _ in range(110)}
    server = site.serve()
    server.post("/documents/bulk", [relation(*link) for link in links] + [note(*each) for each in dtypes.items()])
    for _ in range(20):
        gone, cut = dice.choice(sorted(dtypes)), dice.choice(sorted(links))
        delete(server, gone), dtypes.pop(gone), delete(server, " ".join(cut)), links.remove(cut)
        filters = dice.choice([{}, {"predicate": "uses"}])
        filters |= dice.choice([{}, {"direction": "in"}, {"direction": "out"}])
        graph = networkx.DiGraph()
        graph.add_nodes_from(dtypes)
        for source, predicate, target in links:
            if source in dtypes and target in dtypes and filters.get("predicate", predicate) == predicate:
                graph.add_edges_from([(source, target)] * (filters.get("direction") != "in"))
                graph.add_edges_from([(target, source)] * (filters.get("direction") != "out"))
        one, other = dice.sample(sorted(dtypes), 2)
        depth, dtype, limit = dice.randint(1, 6), dice.choice(["", "odd"]), dice.choice([1, 4, 100])

        near = networkx.single_source_shortest_path_length(graph, one, depth)
        related = server.list(f"/document/{one}/related", depth=depth, dtype=dtype, limit=limit, **filters)
        assert sorted((entry["id"], entry["depth"]) for entry in related) == sorted(
            (name, steps) for name, steps in near.items() if steps and dtype in ("", dtypes[name]))
        assert [entry["depth"] for entry in related] == sorted(entry["depth"] for entry in related)
        assert all(graph.has_edge(entry["from"], entry["id"]) and entry["relations"] for entry in related)

        path = ids(server.list("/path", limit=limit, to=other, **{"from": one}, **filters))
        if networkx.has_path(graph, one, other):
            assert path in list(networkx.all_shortest_paths(graph, one, other))
        else:
            assert path == []

        other = dice.choice([name for name, steps in near.items() if steps == 2] or [other])
        common = server.list("/common", id=[one, other], limit=limit, **filters)
        assert sorted(ids(common)) == sorted(set(graph[one]) & set(graph[other]) - {one, other})


def test_the_commands_take_values_however_they_are_spelled(site):
    site.cli("add", "https://a.example.org/x", "192.0.2.1", "b.example.org")
    address = "host:default:192.0.2.1"
    site.run([relation(f"domain:default:{name}.example.org", "resolves-to", address) for name in "ab"])
    both = ["domain:default:a.example.org", "domain:default:b.example.org"]
    assert sorted(ids(site.json("related", "192[.]0[.]2[.]1", "--direction", "in"))) == both
    assert site.json("related", "192.0.2.1", "--direction", "out") == []
    (shared,) = site.json("common", "A.example.org", "b[.]example[.]org")
    assert (shared["id"], shared["document"]["ip"]) == (address, "192.0.2.1")
    table = site.cli("path", "hxxps://a.example[.]org/x", "b.example.org").stdout.splitlines()
    assert [line.split()[-1] for line in table[1:]] == [
        "url:default:https://a.example.org/x", both[0], address, both[1]]
    assert table[-1].startswith("← resolves-to")
    assert ids(site.json("path", "b.example.org", "b.example.org")) == both[1:]
    assert site.json("why", "a.example[.]org")["id"] == both[0]
    assert site.json("traces", "show", "hxxps://a.example.org/x")["root_id"] == "url:default:https://a.example.org/x"

    site.cli("add", "192.0.2.1", "--dataset", "other")
    for command in "show", "why", "related":
        assert "--dataset: default, other" in site.cli(command, "192.0.2.1", expect=2).stderr
    assert site.json("show", "192.0.2.1", "--dataset", "other")["id"] == "host:other:192.0.2.1"
    assert "none is the host 192.0.2.9" in site.cli("show", "192.0.2.9", expect=1).stderr
    assert "in, out or both" in site.cli("related", address, "--direction", "up", expect=2).stderr
    assert "2 to 100" in site.cli("common", address, expect=2).stderr
    site.run([note("theirs", "host", schema_version="0.9.0", data={"ip": "192.0.2.7"})])
    assert site.json("show", "192.0.2.7")["id"] == "theirs"


def test_paging_anew_does_not_go_on_in_an_earlier_walk(embedded):
    server = embedded.serve()
    server.post("/documents/bulk", [*map(note, "cabxy"), *(relation(a, "uses", b) for a, b in ("ca", "cb", "ax"))])
    assert sorted(ids(server.list("/document/c/related", depth=2, limit=1))) == ["a", "b", "x"]
    server.post("/new/document/relation", relation("b", "uses", "y"))
    delete(server, "a uses x")
    assert sorted(ids(server.list("/document/c/related", depth=2, limit=1))) == ["a", "b", "y"]


@pytest.mark.skipif(SANITIZED, reason="too slow under a sanitizer")
def test_a_hub_is_paged_and_shown(embedded):
    spokes = [f"s{number}" for number in range(20_000)]
    embedded.run([note("hub"), note("far"), relation("s77", "owns", "far"), relation("hub", "owns", "s77"),
                  *map(note, spokes), *(relation(spoke, "uses", "hub") for spoke in spokes)])
    server = embedded.serve()
    assert sorted(ids(server.list("/document/hub/related"))) == sorted(spokes)
    assert sorted(ids(server.list("/document/far/related", depth=3))) == sorted([*spokes, "hub"])
    assert ids(server.list("/path", to="far", **{"from": "s1"})) == ["s1", "hub", "s77", "far"]
    assert ids(server.list("/common", id=["hub", "far"])) == ["s77"]
    assert [(kind["direction"], kind["predicate"], kind["count"], len(kind["ids"]))
            for kind in server.get("/document/hub/show")["relations"]] == [
        ("out", "owns", 1, 1), ("in", "uses", 20_000, 10)]


@pytest.mark.parametrize("seed", [1, 2])
def test_why_gives_a_shortest_chain_first(site, seed):
    dice = random.Random(seed)
    names = [f"n{number}" for number in range(50)]
    links = {name: [names[(place + 1) % 50], *dice.sample(names, 1)] for place, name in enumerate(names)}
    links |= {"first": ["n0"], "second": dice.sample(names, 3)}
    add_walker(site, links)
    for root in "first", "second":
        site.run([node(root)], "--max-depth", 60, "--max-hops", 60)
    graph = networkx.DiGraph(links)
    server = site.serve()
    roots = {"first", "second"}
    for name in dice.sample(names, 12):
        chains = server.get(f"/document/{quote(node_id(name))}/why")["chains"]
        lengths = [len(chain["links"]) for chain in chains]
        assert lengths == sorted(lengths) and lengths[0] == networkx.multi_source_dijkstra(graph, roots, name)[0]
        for chain in chains:
            way = [chain["root_id"], *(link["target"] for link in chain["links"])]
            assert networkx.is_simple_path(graph, [step.rpartition(":")[2] for step in way])
            assert way[-1] == node_id(name)
        assert len({str(chain) for chain in chains}) == len(chains)


def test_why_follows_a_long_chain(embedded):
    embedded.run([note("n0"), *(with_lineage(note(f"n{n + 1}"), parent_id=f"n{n}") for n in range(1200))])
    (chain,) = embedded.json("why", "n1200")["chains"]
    assert (chain["root_id"], len(chain["links"])) == ("n0", 1200)


def test_why_does_not_pass_a_deleted_document_off_as_stored(site):
    add_walker(site, {"root": ["short", "long"], "short": ["end"], "long": ["longer"], "longer": ["end"]})
    site.run([node("root")])
    server = site.serve()
    delete(server, node_id("short"))
    answer = site.json("why", node_id("end"))
    assert [len(chain["links"]) for chain in answer["chains"]] == [3]
    assert {origin["input_id"]: origin.get("deleted") for origin in answer["origins"]} == {
        node_id("short"): True, node_id("longer"): None}
    delete(server, node_id("root"))
    assert [(chain["root_id"], chain["deleted"]) for chain in site.json("why", node_id("end"))["chains"]] == [
        (node_id("short"), True), (node_id("root"), True)]
    assert f"{node_id('root')}  (deleted)" in site.cli("why", node_id("end")).stdout
