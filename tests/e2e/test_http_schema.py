"""Strict validation with --schema."""

import json

import pytest
from harness import ROOT, json_lines

DATA = ROOT.parent / "shared" / "data"
SCHEMA = {"required": ["_id"], "properties": {"data": {"properties": {"ports": {"items": {"maximum": 65535}}}}}}


def host(name, *ports):
    return {"_id": name, "dtype": "host", "schema_version": "0.9.0", "data": {"ports": list(ports)}}


def test_a_violation_is_a_422_with_its_path_and_rule_on_each_route(embedded):
    server = embedded.serve("--schema", embedded.write("schema.json", json.dumps(SCHEMA)))
    stored = server.post("/new/document/host", host("good", 80))
    replies = [server.request("POST", "/new/document/host", host("bad", 80, 70000)),
               server.request("PATCH", "/document/good", {"data": {"ports": [80, 70000]}})]
    assert [reply.status for reply in replies] == [422, 422]
    (error,) = server.post("/documents/bulk", [stored, host("bad", 80, 70000)])["errors"]
    for message in [reply.json["msg"] for reply in replies] + [error["msg"]]:
        assert "$.data.ports[1]" in message and "maximum" in message
    assert server.list("/documents") == [stored]


def test_it_judges_documents_as_sent_and_spares_flat_ones_and_the_target_route(embedded):
    server = embedded.serve(env={"STARINTEL_SCHEMA": embedded.write("schema.json", json.dumps(SCHEMA))})
    nameless = {"schema_version": "0.9.0", "data": {"target": "a.test"}}
    assert server.request("POST", "/new/document/target", nameless).status == 422
    server.post("/new/target/domain-enricher", nameless)
    server.post("/new/document/host", {"data": {"ports": [70000]}})


@pytest.mark.skipif(not DATA.exists(), reason=f"the StarIntel schema and its fixtures are not in {DATA}")
def test_the_server_agrees_with_the_starintel_fixtures(embedded):
    server = embedded.serve("--schema", DATA / "starintel-doc-v0.9.0.schema.json")
    fixtures = [fixture for fixture in json_lines((DATA / "starintel-0.9-fixtures.jsonl").read_text())
                if "schema_version" in fixture["document"]]
    result = server.post("/documents/bulk", [fixture["document"] for fixture in fixtures])
    refused = [fixtures[error["index"]]["name"] for error in result["errors"]]
    assert refused and refused == [fixture["name"] for fixture in fixtures if not fixture["valid"]]
