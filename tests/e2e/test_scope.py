"""What is out of scope is stored and not expanded."""

import pytest
from harness import lineage
from samples import inputs_of, note, stops, wait_for_calls, with_lineage

DOMAINS = ["a.test", "www.a.test", "x.secret.a.test", "nota.test", "xn--bcher-kva.test"]
ADDRESSES = ["192.0.2.7", "192.0.2.200", "2001:db8::1"]


def add_resolver(site):
    site.actor("resolver", """
        name = input.get("record") or input["target"]
        for alias in {"a.test": ["www.a.test"], "www.a.test": ["b.test"], "b.test": ["c.test"]}.get(name, []):
            emit({"_id": alias, "dtype": "domain", "record": alias}, predicate="has-cname")
    """, on=["new.domain"], repeatable=True)


def test_an_alias_out_of_scope_is_stored_and_not_expanded(site):
    add_resolver(site)
    summary = site.json("run", "--actor", "resolver", "a.test", "--allow", "a.test")
    assert (summary["state"], summary["stops"]) == ("complete", {"scope": 1})
    stored = site.export("--dtype", "domain")
    assert set(stored) == {"www.a.test", "b.test"}
    assert lineage(stored["b.test"])["scope"]["allow"] == ["a.test"]
    assert stops(site) == [("resolver", "b.test", "scope")]
    assert [entry["reason"] for entry in site.json("why", "b.test")["not_run"]] == ["scope"]


def test_a_target_narrows_the_servers_scope_and_cannot_widen_it(site):
    add_resolver(site)
    site.config["scope"] = {"allow": ["a.test", "b.test"]}
    server = site.serve()
    for root, allow, found in ("narrow", "a.test", {"www.a.test", "b.test"}), ("wide", "test", {"c.test"}):
        before = {document["_id"] for document in server.list("/documents", dtype="domain")}
        server.post("/new/target/resolver", with_lineage({"_id": root, "target": "a.test"}, scope={"allow": [allow]}))
        assert server.ended(root)["stops"] == {"scope": 1}
        assert {document["_id"] for document in server.list("/documents", dtype="domain")} - before == found
    assert "c.test" not in inputs_of(site, "resolver")


@pytest.mark.parametrize("flags, expanded", [
    ("--allow A.Test.", DOMAINS[:3] + ADDRESSES),
    ("--allow a.test --deny secret.a.test", DOMAINS[:2] + ADDRESSES),
    ("--allow www.a.test --deny a.test", ADDRESSES),
    ("--allow 192.0.2.0/25", DOMAINS + ADDRESSES[:1]),
    ("--allow bücher.test,2001:db8::/32", DOMAINS[4:] + ADDRESSES[2:]),
    ("--deny 192.0.2.0/24 --deny test", ADDRESSES[2:]),
])
def test_rules_hold_for_domains_addresses_and_url_hosts(embedded, flags, expanded):
    embedded.actor("probe", on=["new.domain", "new.host", "new.url"])
    embedded.config["actors"]["domain-enricher"] = {"enabled": False}
    documents = [note(name, "domain", record=name) for name in DOMAINS] + [note(ip, "host", ip=ip) for ip in ADDRESSES]
    urls = {name: f"https://[{name}]/" if ":" in name else f"https://{name}:8443/" for name in DOMAINS + ADDRESSES}
    embedded.run(documents + [note(url, "url", url=url) for url in urls.values()], *flags.split())
    assert inputs_of(embedded, "probe") == sorted(expanded + [urls[name] for name in expanded])


def test_a_flag_adds_to_the_configs_deny_list(embedded):
    embedded.actor("probe", on=["new.domain"])
    embedded.config["scope"] = {"deny": ["a.test"]}
    embedded.run([note(name, "domain", record=name) for name in ("a.test", "b.test", "c.test")], "--deny", "b.test")
    assert inputs_of(embedded, "probe") == ["c.test"]


def test_a_tools_outputs_are_held_to_the_scope_however_it_spells_them(site):
    spellings = ["\x1b[32mb.test\x1b[0m", "*.B.test.", "b.test:443", "b.test [200]", "a.test,b.test", "WWW.a.test:443"]
    site.config["actors"]["names"] = {"tool": ["cat", site.write("names", "\n".join(spellings))],
                                      "emit": {"dtype": "domain", "field": "record", "key": "{record}"}}
    site.actor("prober", on=["new.domain"])
    assert site.json("run", "--actor", "names", "a.test", "--allow", "a.test")["stops"] == {"scope": 5}
    assert inputs_of(site, "prober") == ["domain:default:WWW.a.test:443"]


def test_a_deny_rule_stops_steps_that_were_queued_before_it(site):
    site.actor("prober", 'wait_for_file("go")', on=["new.domain"], timeout=600)
    names = ["a.test", "b.test", "c.example"]
    first = site.start("add", *names)
    wait_for_calls(site, "prober")
    first.stop()
    site.write("go", "")
    assert site.json("add", *names, "--deny", "test")["stops"] == {"scope": 2}
    assert [call["input"]["record"] for call in site.calls("prober")[1:]] == ["c.example"]


def test_rules_may_come_from_files(embedded):
    embedded.actor("prober", on=["new.domain", "new.host"])
    embedded.config["scope"] = {"deny": ["@" + embedded.write("deny", "192.0.2.9")]}
    embedded.write("allow", "\ufeff# ours\r\n*.a.test\r\n\r\n192.0.2.5 - 192.0.2.20  # lab\r\n")
    embedded.cli("add", "a.test", "www.a.test", "192.0.2.4", "192.0.2.5", "192.0.2.9", "--allow", "@allow")
    assert inputs_of(embedded, "prober") == ["domain:default:www.a.test", "host:default:192.0.2.5"]
    for content, cause in ("# none\n", "no rules"), ("a.test\n192.0.2.20-10\n", "allow:2: "):
        embedded.write("allow", content)
        assert cause in embedded.cli("add", "a.test", "--allow", "@allow", expect=2).stderr
