"""Whom actors contact: passive traces, and values that were imported with a TLP marking."""

import json

import pytest
from harness import eventually
from sources import recipe, reply

KINDS = {"local": {"contacts": "nobody"}, "service": {"contacts": "third-party"}, "prober": {"contacts": "subject"},
         "silent": {}}


def one_of_each(site):
    for name, settings in KINDS.items():
        site.actor(name, on=["new.domain"], **settings)


def seen(site, name):
    return sorted(call["input"].get("record", call["input"].get("target")) for call in site.calls(name))


def ran(site):
    return {name for name in KINDS if site.calls(name)}


def marked(site, **levels):
    return site.write("event.json", json.dumps({"Event": {"Attribute": [
        {"type": "url" if "/" in value else "domain", "value": value, "Tag": [{"name": f"tlp:{level}"}]}
        for level, value in levels.items()]}}))


def test_actors_says_whom_each_contacts_and_its_key(embedded):
    one_of_each(embedded)
    rows = {line.split()[0]: line for line in embedded.cli("actors", "--all").stdout.splitlines()}
    assert "subject" in rows["dns-resolver"] and "unknown" in rows["silent"] and "nobody" in rows["geoip"]
    assert "third-party" in rows["virustotal"] and "STARFLOW_KEY_VIRUSTOTAL" in rows["virustotal"]
    assert {actor["name"] for actor in embedded.json("actors", "--all") if actor["contacts"] == "unknown"} == {"silent"}


def test_passive_runs_only_those_that_have_said_that_they_leave_the_subject_alone(site):
    one_of_each(site)
    assert site.json("add", "http://example.org/", "--passive")["stops"] == {"passive": 2}
    assert ran(site) == {"local", "service"}
    assert "prober: stopped (passive)" in site.cli("traces", "show", "http://example.org/").stdout
    assert site.json("run", "--actor", "prober", "example.org", "--passive")["stops"] == {"passive": 1}
    assert site.json("add", "http://example.org/")["stops"] == {}
    assert all(seen(site, name) == ["example.org"] for name in KINDS)


def test_passive_travels_with_the_trace(site):
    one_of_each(site)
    site.cli("add", "http://a.test/", "--passive", "--max-depth", 1, expect=3)
    server = site.serve()
    site.cli("traces", "continue", "http://a.test/", "--max-depth", 5)
    site.cli("add", "http://b.test/", "--passive")
    server.post("/import?format=list&passive=true", b"http://c.test/")
    server.post("/new/target/domain-enricher", {"target": "http://d.test/", "scope": {"passive": True}})
    eventually(lambda: len(site.calls("service")) == 4 and not server.list("/traces", state="running"))
    assert ran(site) == {"local", "service"}


def test_a_passive_trace_does_not_take_up_what_another_left_undone(embedded):
    embedded.actor("step", 'emit({"dtype": "note", "n": 1}, key="1")', on=["new.domain"], contacts="nobody")
    embedded.actor("prober", on=["new.note"], contacts="subject")
    embedded.cli("add", "http://example.org/a", "--max-depth", 2, expect=3)
    embedded.cli("add", "http://example.org/b", "--passive")
    assert not embedded.calls("prober")
    embedded.cli("add", "http://example.org/c")
    assert len(embedded.calls("prober")) == 1


def test_a_passive_run_leaves_open_what_an_earlier_one_has_queued(embedded):
    embedded.actor("prober", 'wait_for_file("go")', on=["new.domain"], contacts="subject")
    run = embedded.start("add", "a.test", "b.test")
    eventually(lambda: embedded.calls("prober"))
    run.stop()
    embedded.write("go", "")
    assert embedded.json("add", "c.test", "--passive")["stops"] == {"passive": 1}
    assert "not passive: prober" in embedded.cli("add", "a.test", "--passive", expect=1).stderr
    assert len(embedded.calls("prober")) == 1
    assert embedded.json("add", "a.test", "b.test")["steps"] == 2


def test_passive_stops_a_hand_off_and_a_worker(distributed, outsider):
    distributed.actor("prober", enabled=False, on=["new.domain"], contacts="subject")
    outsider.worker("prober")
    assert distributed.json("run", "--actor", "prober", "a.test", "--passive")["stops"] == {"passive": 1}
    distributed.cli("add", "b.test", "--passive")
    distributed.cli("add", "c.test")
    assert eventually(lambda: seen(distributed, "prober")) == ["c.test"]


def test_what_is_amber_or_red_reaches_no_third_party(site):
    one_of_each(site)
    file = marked(site, green="green.test", amber="http://amber.test/x", red="red.test")
    done = site.cli("import", file, "--format", "misp")
    assert "4 tlp" in done.stdout and "max_tlp" in done.stderr
    assert seen(site, "service") == seen(site, "silent") == ["green.test"]
    assert seen(site, "local") == seen(site, "prober") == ["amber.test", "green.test", "red.test"]

    site.config["actors"]["service"]["max_tlp"] = "amber"
    site.cli("traces", "continue", site.json("traces")[0]["id"])
    assert site.json("import", file, "--format", "misp")["stops"] == {"tlp": 3}
    assert seen(site, "service") == ["amber.test", "green.test"]


@pytest.mark.parametrize("command", [
    ["add", "red.test"], ["add", "www.red.test", "--dataset", "other"], ["add", "http://red.test/"],
    ["run", "--actor", "svc", "RED[.]test"], ["run", "--actor", "svc", "domain:default:red.test"]])
def test_a_marking_holds_however_the_value_is_reached_later(embedded, web, command):
    recipe(embedded, web)
    web.otherwise = reply({})
    embedded.cli("import", marked(embedded, red="red.test"), "--format", "misp", "--no-actors")
    embedded.cli("import", marked(embedded, green="red.test"), "--format", "misp")
    assert embedded.json(*command)["stops"] == {"tlp": 1}
    assert embedded.json("add", "http://red.test/again")["state"] == "complete"
    assert not web.requests


@pytest.mark.parametrize("flags", [[], ["--no-actors"]])
def test_what_a_later_trace_derives_from_a_marked_value_is_marked_until_the_actor_may_have_it(site, flags):
    site.actor("service", on=["new.domain", "new.relation"], contacts="third-party")
    site.cli("import", marked(site, amber="http://amber.test/x"), "--format", "misp", *flags)
    assert site.json("add", "http://amber.test/x")["state"] == "complete"
    assert not site.calls("service")
    site.config["actors"]["service"]["max_tlp"] = "amber"
    site.actor("echo", 'say(found="http://amber.test/x")', on=["new.note"], contacts="nobody")
    site.run([{"dtype": "note"}])
    assert "amber.test" in seen(site, "service")
