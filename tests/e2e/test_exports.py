"""Each export format, read back by the tool that it is for."""

import csv
import io
import json
import subprocess
from xml.etree import ElementTree

import networkx
from harness import json_lines

HOSTILE = ['"quoted", comma', "back\\slash\\", '\\"', "<b>&amp;</b> ]]>", "line\r\nend\ttab", "bücher 中文 😀", "\\N %1"]
ILLEGIBLE = ["a\x00", "a\x01", "a\uffff"]


def relation(source, target, **fields):
    return {"dtype": "relation", "source": source, "target": target, "predicate": "links-to", **fields}


def versioned(dtype, **data):
    return {"dtype": dtype, "schema_version": "0.9.0", "date_added": "2026-01-02T03:04:05Z", "data": data}


GRAPH = [
    {"_id": "a", "dtype": "domain", "record": "a.test", "dateAdded": 1767323045, "ttl": 60, "whois": {"by": "Reg"}},
    {"_id": "b", **versioned("domain", record="b.test", ttl=0.5, resolvedAddresses=["192.0.2.1"], parked=True)},
    {"_id": "h", "dtype": "host", "ip": "192.0.2.1", "dataset": "other", "self": "s", "label": "own"},
    relation("a", "b", note="flat"),
    {"_id": "r", **versioned("relation", subject="b", object="h", predicate="resolves-to")},
    versioned("relation", subject={"document_id": "h"}, object=["a", "gone"], predicate="hosts"),
    relation("a", "gone"),
    {"_id": "loose", "dtype": "relation", "source": "a"},
]
EDGES = {("a", "b", "links-to"), ("b", "h", "resolves-to"), ("h", "a", "hosts"), ("h", "gone", "hosts"),
         ("a", "gone", "links-to")}


def serving(site, documents):
    server = site.serve()
    assert server.post("/documents/bulk", documents)["succeeded"] == len(documents)
    return server


def download(server, query):
    reply = server.request("GET", f"/export?format={query}")
    assert reply.status == 200, reply.body
    return reply.body


def sheet(server, filters=""):
    body = download(server, "csv" + filters)
    assert body.startswith(b"\xef\xbb\xbf")
    heading, *rows = csv.reader(io.StringIO(body.decode("utf-8-sig"), newline=""), strict=True)
    assert len(set(heading)) == len(heading) and all(len(row) == len(heading) for row in rows)
    return heading, {row[0]: dict(zip(heading, row)) for row in rows}


def graphml(server, filters=""):
    body = download(server, "graphml" + filters)
    graph = networkx.read_graphml(io.BytesIO(body), force_multigraph=True)
    # NetworkX itself would forgive a node that is declared twice or not at all.
    assert sorted(node.get("id") for node in ElementTree.fromstring(body).iterfind(".//{*}node")) == sorted(graph)
    return graph


def graphviz(server, filters=""):
    """The text drawn on each node, and the edges."""
    done = subprocess.run(["dot", "-Tjson"], input=download(server, "dot" + filters), capture_output=True, check=True)
    assert done.stderr == b""
    drawn = json.loads(done.stdout)
    nodes = drawn.get("objects", [])
    return ({node["name"]: step["text"] for node in nodes for step in node["_ldraw_"] if step["op"] == "T"},
            [(nodes[edge["tail"]]["name"], nodes[edge["head"]]["name"], edge["label"]) for edge in drawn["edges"]])


def test_the_download_is_the_commands_output_with_a_type_and_a_name(site):
    server = serving(site, GRAPH)
    for name, media_type in [("jsonl", "application/x-ndjson"), ("csv", "text/csv"),
                             ("graphml", "application/graphml+xml"), ("dot", "text/vnd.graphviz")]:
        reply = server.request("GET", f"/export?format={name}&dataset=default")
        assert (reply.headers.get_content_type(), reply.headers.get_filename()) == (media_type, f"starflow.{name}")
        written = site.cli("export", "--format", name, "--dataset", "default").stdout
        assert written.splitlines() == reply.body.decode().splitlines()
    assert {d["_id"] for d in json_lines(download(server, "jsonl&dtype=domain&since=2026-01-02").decode())} == set("ab")
    assert download(server, "jsonl&since=2026-01-03") == b""
    assert server.request("GET", "/export?format=xls").status == 422
    assert "graphml" in site.cli("export", "--format", "xls", expect=2).stderr


def test_csv_gives_both_generations_the_same_columns(embedded):
    server = serving(embedded, GRAPH)
    heading, rows = sheet(server, "&dtype=domain")
    assert heading == ["_id", "dtype", "dataset", "record", "ttl", "whois.by", "resolvedAddresses", "parked",
                       "date_added", "schema_version", "_rev", "_other"]
    assert [[rows[name][column] for column in heading[2:9]] for name in "ab"] == [
        ["default", "a.test", "60", "Reg", "", "", "2026-01-02T03:04:05Z"],
        ["default", "b.test", "0.5", "", '["192.0.2.1"]', "true", "2026-01-02T03:04:05Z"]]
    row = sheet(server)[1]["r"]
    assert (row["source"], row["target"]) == ("b", "h")
    assert sheet(server, "&dtype=none") == (["_id", "dtype", "dataset", "_other"], {})


def test_csv_keeps_text_and_makes_no_formula(embedded):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"]
    documents = [{"_id": f"n{i}", "dtype": "note", "text": text} for i, text in enumerate(HOSTILE + formulas)]
    documents.append({"_id": "=id", "dtype": "note", "=name": -5, "text": "\0" + "😀" * 20_000})
    _, rows = sheet(serving(embedded, documents))
    odd = rows.pop("'=id")
    assert [row["text"] for row in rows.values()] == HOSTILE + ["'" + formula for formula in formulas]
    assert odd["'=name"] == "-5" and odd["text"] == "\ufffd" + "😀" * 16_382 + "…"


def test_csv_loses_no_field_to_a_clash_of_names_or_to_the_width_of_the_sheet(embedded):
    clash = {"_id": "clash", "dtype": "note", "a": {"b": "v1"}, "a.b": "v2", "c": "v3", "data": {"c": "v4"}}
    wide = {f"field{i}": i for i in range(1100)}
    heading, rows = sheet(serving(embedded, [clash, {"_id": "wide", "dtype": "note", **wide}]))
    assert {"v1", "v2", "v3", "v4"} <= set(rows["clash"].values())
    in_columns = {name: int(cell) for name, cell in rows["wide"].items() if name in wide}
    assert len(heading) == 1000 and in_columns | json.loads(rows["wide"]["_other"]) == wide


def test_relations_of_both_generations_are_the_edges(embedded):
    server = serving(embedded, GRAPH)
    graph = graphml(server)
    assert set(graph.edges(data="label")) == EDGES and set(graph) == {"a", "b", "h", "gone", "loose"}
    assert graph.nodes["b"].items() >= {"label": "b.test", "dtype": "domain", "ttl": 0.5, "parked": True}.items()
    assert graph.nodes["h"].items() >= {"label": "192.0.2.1", "_label": "own", "_self": "s"}.items()
    assert graph.nodes["gone"] == {"label": "gone", "missing": True}
    assert [edge["note"] for edge in graph["a"]["b"].values()] == ["flat"]
    labels, edges = graphviz(server)
    assert set(edges) == EDGES and labels == dict(graph.nodes(data="label"))


def test_a_filter_leaves_no_edge_dangling(embedded):
    server = serving(embedded, GRAPH)
    graph = graphml(server, "&dataset=default")
    assert set(graph.edges(data="label")) == EDGES and graph.nodes["h"]["missing"]
    assert set(graphml(server, "&dtype=relation").edges(data="label")) == EDGES
    assert list(graphml(server, "&dtype=domain").edges()) == [("a", "b")]
    assert graphviz(server, "&dtype=domain") == ({"a": "a.test", "b": "b.test"}, [("a", "b", "links-to")])
    assert len(graphml(server, "&dataset=none")) == 0

    server.post("/new/document/message", {"_id": "m", "content": "http://c.test/"})
    graph = graphml(server, f"&trace={server.ended('m')['id']}")
    assert [graph.nodes[name]["dtype"] for name in networkx.topological_sort(graph)] == ["message", "url", "domain"]


def test_graphs_are_sound_whatever_the_text(embedded):
    names = HOSTILE + ILLEGIBLE
    documents = [{"_id": name, "dtype": "note", "name": name, name: 1} for name in names]
    documents += [relation(name, "x" * 20_000, predicate=name) for name in names]
    server = serving(embedded, documents)
    graph = graphml(server)
    assert (len(graph), graph.size()) == (len(names) + 1, len(names))
    assert {(node["_id"], node["name"]) for node in graph.nodes.values() if "_id" in node} == {
        (name, name) for name in HOSTILE + ["a\ufffd"]}
    labels, edges = graphviz(server)
    assert (len(labels), len(edges)) == (len(names) + 1, len(names))
    assert set(labels.values()) >= {name for name in HOSTILE if name.isprintable()}


def test_an_export_of_many_pages_is_whole(embedded):
    size = 2500
    documents = [{"_id": f"n{i}", "dtype": "note"} for i in range(size)]
    documents += [relation(f"n{i}", f"n{i + 1}") for i in range(size)] + [{"_id": "z", "dtype": "note", "late": 1}]
    server = serving(embedded, documents)
    _, rows = sheet(server)
    assert (len(rows), rows["z"]["late"]) == (len(documents), "1")
    graph = graphml(server)
    assert (len(graph), graph.size()) == (size + 2, size)
    assert [name for name, missing in graph.nodes(data="missing") if missing] == [f"n{size}"]
