import threading

import pytest
from harness import PATIENCE, ROOT, eventually, lineage
from loopback import SERVFAIL, DnsServer, edges

USUAL_TYPES = ["A", "AAAA", "CNAME", "MX", "NS"]
ZONE = {
    "a.test": {"A": ["192.0.2.2", "192.0.2.1"], "AAAA": ["2001:db8::1"], "MX": ["Mail.a.test"],
               "NS": ["ns.a.test"], "TXT": ["v=spf1 " + "x" * 300, "\xff"]},
    "mail.a.test": {"A": ["192.0.2.1"], "MX": ["."]},
    "ns.a.test": {"CNAME": ["b.test"]},
    "b.test": {"A": ["192.0.2.9"], "MX": ["b.test"]},
}
ADDRESSES = ["192.0.2.1", "192.0.2.2", "2001:db8::1"]


def domain(name):
    return f"domain:default:{name}"


def host(address):
    return f"host:default:{address}"


GRAPH = {
    *((domain("a.test"), "resolves-to", host(address)) for address in ADDRESSES),
    (domain("a.test"), "has-mx", domain("mail.a.test")),
    (domain("a.test"), "has-ns", domain("ns.a.test")),
    (domain("mail.a.test"), "resolves-to", host("192.0.2.1")),
    (domain("ns.a.test"), "has-cname", domain("b.test")),
    (domain("b.test"), "resolves-to", host("192.0.2.9")),
    (domain("b.test"), "has-mx", domain("b.test")),
}


@pytest.fixture
def dns():
    with DnsServer() as server:
        server.zone.update(ZONE)
        yield server


def enable(site, dns, **options):
    site.config["actors"]["dns-resolver"] = {
        "enabled": True, "options": {"servers": [dns.address], "query_timeout": 30, **options}}


def resolve(site, name, *arguments, actor="domain-enricher", **options):
    return site.json("run", "--actor", actor, name, *arguments, **options)


def target(name, *types):
    return {"dtype": "target", "actor": "dns-resolver", "target": name, "options": [{"record_types": types}]}


def graph(stored):
    return edges(stored, "resolves-to", "has-cname", "has-mx", "has-ns")


def addresses(stored):
    return {d["record"]: d["resolvedAddresses"] for d in stored.values() if d["dtype"] == "domain"}


def test_it_is_off_until_enabled(embedded, dns):
    embedded.config["actors"]["dns-resolver"] = {"options": {"servers": [dns.address]}}
    resolve(embedded, "a.test")
    assert dns.queries == []
    resolve(embedded, "a.test", "--enable", "dns-resolver")
    assert graph(embedded.export()) == GRAPH


@pytest.mark.parametrize("actor", ["domain-enricher", "dns-resolver"])
def test_a_target_becomes_hosts_and_further_domains(site, dns, actor):
    enable(site, dns)
    assert resolve(site, "A.test.", actor=actor)["state"] == "complete"
    stored = site.export()
    assert graph(stored) == GRAPH
    assert addresses(stored) == {
        "a.test": ADDRESSES, "mail.a.test": ["192.0.2.1"], "ns.a.test": [], "b.test": ["192.0.2.9"]}
    assert lineage(stored[domain("b.test")])["actor_path"][:3] == ["seed", actor, "dns-resolver"]
    assert {name: dns.types_asked(name) for name in ZONE} == dict.fromkeys(ZONE, USUAL_TYPES)


def test_the_same_answers_change_nothing_and_a_vanished_name_is_emptied(site, dns):
    def domains():
        return {name: {**d, "sources": None, "_rev": None} for name, d in site.export("--dtype", "domain").items()}

    enable(site, dns)
    site.actor("watcher", on=["updated.domain"], where={"record": "a.test"})
    resolve(site, "a.test")
    before = domains()
    dns.zone["a.test"] = {**ZONE["a.test"], "A": ["192.0.2.1", "192.0.2.2"]}
    for actor, name in [("dns-resolver", "a.test"), ("domain-enricher", "b.test"), ("domain-enricher", "a.test")]:
        resolve(site, name, actor=actor)
    assert domains() == before
    assert len(site.calls("watcher")) == 1

    del dns.zone["a.test"]
    assert resolve(site, "a.test")["state"] == "complete"
    assert addresses(site.export())["a.test"] == []


def test_a_target_chooses_the_record_types(site, dns):
    enable(site, dns)
    site.run([target("a.test", "aaaa")])
    assert addresses(site.export()) == {"a.test": ["2001:db8::1"]}
    site.run([target("a.test", "A"), target(domain("a.test"), "TXT")])
    stored = site.export()
    assert addresses(stored) == {"a.test": ADDRESSES}
    assert [record["value"] for record in stored[domain("a.test")]["dnsRecords"]] == [
        ZONE["a.test"]["TXT"][0], "\ufffd"]
    assert dns.types_asked("a.test") == ["A", "AAAA", "TXT"]

    resolve(site, "a.test")
    assert graph(site.export()) == GRAPH


def test_what_cannot_be_looked_up_fails_at_once(embedded, dns):
    enable(embedded, dns)
    embedded.run([target("a.test", "SRV"), target("192.0.2.1", "A"), {"dtype": "domain", "record": "no name"}],
                 expect=1)
    letters = embedded.cli("dead-letters", "--json").stdout
    assert all(cause in letters for cause in ["not SRV", "is an address", "no name"]) and "attempts" not in letters
    assert dns.queries == []


def test_a_versioned_domain_is_updated_as_its_schema_allows(embedded, dns):
    schema = ROOT.parent / "shared" / "data" / "starintel-doc-v0.9.0.schema.json"
    enable(embedded, dns, record_types=["A", "TXT"])
    dns.zone["a.test"] = {"A": ["192.0.2.1"], "TXT": ["new"]}
    kept = {"type": "SOA", "value": "kept"}
    embedded.run([{"_id": "d", "dtype": "domain", "dataset": "default", "schema_version": "0.9.0", "version": 1,
                   "date_added": "2026-01-01T00:00:00Z", "date_updated": "2026-01-01T00:00:00Z", "sources": [],
                   "evidence": [], "data": {"domain": "a.test", "dns_records": [kept, {"type": "TXT"}]}}],
                 *(["--schema", schema] if schema.exists() else []))
    assert embedded.export()["d"]["data"] == {
        "domain": "a.test", "resolved_addresses": ["192.0.2.1"],
        "dns_records": [kept, {"type": "TXT", "value": "new"}]}


def test_an_alias_out_of_scope_is_stored_and_not_expanded(site, dns):
    enable(site, dns)
    resolve(site, "ns.a.test", "--allow", "a.test")
    stored = site.export()
    assert addresses(stored) == {"ns.a.test": [], "b.test": []}
    assert graph(stored) == {(domain("ns.a.test"), "has-cname", domain("b.test"))}
    assert dns.types_asked("b.test") == []


@pytest.mark.parametrize("types", [USUAL_TYPES, ["A"]])
def test_aliases_that_loop_or_dangle_end(embedded, dns, types):
    aliases = {"x.test": "y.test", "y.test": "x.test", "self.test": "self.test", "old.test": "gone.test"}
    dns.zone = {name: {"CNAME": [to]} for name, to in aliases.items()}
    enable(embedded, dns, record_types=types)
    summary = embedded.json("run", "--actor", "domain-enricher", "x.test", "self.test", "old.test")
    assert summary["state"] == "complete"
    assert graph(embedded.export()) == {(domain(name), "has-cname", domain(to)) for name, to in aliases.items()}


def test_a_long_answer_comes_over_tcp(embedded, dns):
    many = [f"192.0.2.{n}" for n in range(100, 200)]
    dns.zone = {"a.test": {"A": many}}
    enable(embedded, dns)
    resolve(embedded, "a.test")
    assert addresses(embedded.export()) == {"a.test": many}
    assert ("a.test", "A", "tcp") in dns.queries


@pytest.mark.parametrize("fault, cause", [(SERVFAIL, "SERVFAIL"), ("drop", "timed out"), ("refer", "refers")])
def test_failures_are_retried(embedded, dns, fault, cause):
    enable(embedded, dns, record_types=["A"], query_timeout=0.2 if fault == "drop" else 30)
    dns.intercept = lambda query: fault if len(dns.queries) <= 2 else None
    assert cause in embedded.cli("run", "--actor", "domain-enricher", "b.test").stderr
    assert addresses(embedded.export()) == {"b.test": ["192.0.2.9"]}

    dns.intercept = lambda query: fault
    embedded.config["retry"]["attempts"] = 2
    assert resolve(embedded, "b.test", expect=1)["state"] == "failed"
    assert addresses(embedded.export()) == {"b.test": ["192.0.2.9"]}


def test_many_queries_are_in_flight(embedded, dns):
    names = [f"n{n}.test" for n in range(20)]
    together = threading.Barrier(len(names) * len(USUAL_TYPES), timeout=PATIENCE)
    dns.intercept = lambda query: together.wait() and None
    enable(embedded, dns, query_timeout=60)
    embedded.run([{"dtype": "domain", "record": name} for name in names])
    assert len(dns.queries) == together.parties and not together.broken


def test_names_are_asked_as_they_are(embedded, dns):
    enable(embedded, dns)
    dns.zone = {"localhost.a.test": {"A": ["192.0.2.1"]}}
    resolve(embedded, "localhost", env={"LOCALDOMAIN": "a.test"})
    assert addresses(embedded.export()) == {"localhost": []}
    assert {query.name for query in dns.queries} == {"localhost"}


def test_a_record_that_is_no_host_name_is_an_event(embedded, dns):
    dns.zone = {"a.test": {"MX": ["b.test/x", "two words.test"], "A": ["192.0.2.1"]}}
    enable(embedded, dns)
    resolve(embedded, "a.test")
    assert addresses(embedded.export()) == {"a.test": ["192.0.2.1"]}
    events = embedded.json("events")
    assert [event["eventType"] for event in events].count("unusable-record") == 2


def test_it_gives_up_at_the_time_out_of_the_step(embedded, dns):
    dns.intercept = lambda query: "drop"
    enable(embedded, dns, query_timeout=60)
    embedded.config["actors"]["dns-resolver"]["timeout"] = 0.2
    embedded.config["retry"]["attempts"] = 1
    log = embedded.cli("run", "--actor", "dns-resolver", "a.test", expect=1).stderr
    assert "timed out after" in log and "left behind" not in log
    eventually(lambda: dns.types_asked("a.test") == USUAL_TYPES)


def test_one_types_failure_spares_the_others(embedded, dns):
    enable(embedded, dns)
    resolve(embedded, "a.test")
    dns.zone["a.test"] = {"A": ["192.0.2.3"], "MX": ["b.test"]}
    dns.intercept = lambda query: SERVFAIL if query[:2] == ("a.test", "AAAA") else None
    assert resolve(embedded, "a.test", actor="dns-resolver")["state"] == "complete"
    stored = embedded.export()
    assert addresses(stored)["a.test"] == ["192.0.2.3", "2001:db8::1"]
    assert (domain("a.test"), "has-mx", domain("b.test")) in graph(stored)
    (event,) = embedded.json("events", "--type", "query-failed")
    assert "the AAAA query for a.test" in event["details"]


def test_answers_from_a_wildcard_are_marked(embedded, dns):
    def marks(*names):
        embedded.cli("run", "--actor", "dns-resolver", *names)
        return [embedded.export()[domain(name)].get("wildcard") for name in names]

    def rotate(query):
        dns.zone["*.pool.test"] = {"A": [f"192.0.2.{len(dns.queries) % 200}"]}
    dns.zone = {"*.w.test": {"A": ["192.0.2.7"]}, "real.w.test": {"A": ["192.0.2.8"]}, "a.b.test": {"A": ["192.0.2.7"]}}
    enable(embedded, dns, record_types=["A"])
    assert marks("guess.w.test", "real.w.test", "a.b.test") == [True, None, None]
    dns.zone["guess.w.test"] = {"A": ["192.0.2.9"]}
    dns.intercept = rotate
    assert marks("guess.w.test", "guess.pool.test") == [False, True]

    dns.queries.clear()
    resolve(embedded, "only.w.test", "--allow", "only.w.test")
    assert {query.name for query in dns.queries} == {"only.w.test"}
