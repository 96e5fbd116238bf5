"""Exports of indicators, which other tools and `import` must read."""

import csv
import io
import json
import uuid

import jsonschema
import pytest
from harness import ROOT
from samples import edges, note

DATA = ROOT.parent / "shared" / "data"
VALUES = ["example.org", "xn--bcher-kva.example", "192.0.2.1", "2001:db8::1", "192.0.2.0/24", "2001:db8::/32",
          "192.0.2.5-192.0.2.9", "AS64496", "https://example.org:8443/a.b?c='d'&e=%5C", "ftp://[2001:db8::2]/x",
          "first.last@example.org", "CVE-2026-12345", *("a" * size for size in (32, 40, 56, 64, 96, 128))]


def fill(site):
    site.config["actors"] = {"domain-enricher": {"enabled": False}}
    site.cli("add", *VALUES)
    site.cli("add", "example.org", "--dataset", "twice")
    site.run([note("not-an-indicator"), note("link", "relation", source="domain:default:example.org",
                                             target="host:default:192.0.2.1", predicate="resolves-to")])


def values_in(site, *arguments):
    return sorted(site.cli("export", "--format", "list", *arguments).stdout.splitlines())


@pytest.mark.parametrize("form", [["list"], ["list", "--defang"], ["stix"], ["misp"]], ids=" ".join)
def test_importing_an_export_gives_the_same_indicators(site, form):
    fill(site)
    values = values_in(site)
    assert len(values) == len(VALUES)
    exported = site.cli("export", "--format", *form)
    assert "left out: 1" in exported.stderr
    assert "--defang" not in form or not any(live in exported.stdout for live in ("http", "e.o", "0.2", "t@"))
    summary = site.json("import", site.write("exported", exported.stdout), "--format", form[0], "--dataset", "back")
    assert summary["skipped"] == {} and values_in(site, "--dataset", "back") == values
    if form == ["stix"]:
        assert ("domain:back:example.org", "resolves-to", "host:back:192.0.2.1") in edges(site.export())


def test_stix_has_the_standards_ids(embedded):
    fill(embedded)
    text = embedded.cli("export", "--format", "stix").stdout
    assert text == embedded.serve().request("GET", "/export?format=stix").body.decode()
    observables = [each for each in json.loads(text)["objects"] if "created" not in each]
    assert len(observables) == len(VALUES) - 2
    for each in observables:
        (key,) = each.keys() & {"value", "hashes", "number"}
        name = json.dumps({key: each[key]}, separators=(",", ":"))
        assert each["id"] == f"{each['type']}--{uuid.uuid5(uuid.UUID('00abedb4-aa42-466c-9c01-fed23315a9b7'), name)}"


@pytest.mark.skipif(not (DATA / "stix").exists(), reason="the STIX and MISP schemas are not here")
def test_the_exports_pass_their_schemas(embedded):
    fill(embedded)
    schemas = {f"{path.parent.name}/{path.name}": json.loads(path.read_text())
               for path in (DATA / "stix" / "schemas").rglob("*.json")}
    bundle_schema = schemas["common/bundle.json"]

    def validate(instance, schema):
        store = {each["$id"]: each for each in schemas.values()}
        resolver = jsonschema.RefResolver.from_schema(schema, store=store, handlers={"http": None, "https": None})
        jsonschema.validate(instance, schema, resolver=resolver)
    for arguments in [], ["--dataset", "empty"]:
        bundle = json.loads(embedded.cli("export", "--format", "stix", *arguments).stdout)
        validate(bundle, bundle_schema)
        for each in bundle.get("objects", []):
            validate(each, next(schema for name, schema in schemas.items() if name.endswith(f"/{each['type']}.json")))
        event = json.loads(embedded.cli("export", "--format", "misp", *arguments).stdout)
        jsonschema.validate(event, json.loads((DATA / "misp" / "schema.json").read_text()))


@pytest.mark.parametrize("form", ["stix", "misp"])
def test_a_marking_goes_out_with_its_value(embedded, form):
    event = {"Event": {"Attribute": [{"type": "domain", "value": "red.test", "Tag": [{"name": "tlp:red"}]},
                                     {"type": "domain", "value": "plain.test"}]}}
    embedded.cli("import", embedded.write("event.json", json.dumps(event)))
    embedded.write("out.json", embedded.cli("export", "--format", form, "--query", "dtype:domain").stdout)
    found = embedded.json("import", "out.json", "--dry-run")
    assert {each["value"]: each.get("tlp") for each in found["indicators"]} == {"red.test": "red", "plain.test": None}


def test_columns_choose_and_order_a_csv(site):
    site.run([note("a", record="=1+1", whois={"by": "x"}, size=5), note("b", "memo"), note("c", "other")])
    done = site.cli("export", "--format", "csv", "--columns", "size,whois.by", "--columns", "_id,record,absent",
                    "--dtype", "note", "--dtype", "memo")
    assert list(csv.reader(io.StringIO(done.stdout.lstrip("\ufeff")))) == [
        ["size", "whois.by", "_id", "record", "absent"], ["5", "x", "a", "'=1+1", ""], ["", "", "b", "", ""]]
    assert 'no document has the column "absent"' in done.stderr
    for flags in ["--columns", "a"], ["--format", "csv", "--defang"]:
        site.cli("export", *flags, expect=2)
