"""Actors of each kind hand Starflow a text, and get its indicators emitted."""

import subprocess
import sys

import pytest
from harness import CASES, ROOT
from samples import edges, note

TEXT = "\x1b[32mA[.]example\x1b[0m -> 192.0.2.7:443, a.example"
FOUND = {("n", "links-to", "domain:default:a.example"), ("n", "links-to", "host:default:192.0.2.7")}


def plugin(site, headers, body):
    site.write("plugin.cpp", """#include <starflow/plugin.hpp>
        STARFLOW_PLUGIN(actor) {
          actor.create = starflow::from_function([](starflow::Context& step) { %s });
        }""" % body)
    subprocess.run(["c++", "-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{headers}", "plugin.cpp",
                    "-lboost_json", "-o", "plugin.so"], cwd=site.folder, check=True)
    return {"plugin": "plugin.so"}


@pytest.mark.parametrize("kind", ["protocol", "Python", "C++", "tool"])
def test_each_indicator_is_emitted_once(embedded, kind):
    actors = embedded.config["actors"]
    if kind == "protocol":
        embedded.actor("finder", 'for _ in "12": say(found=input["text"], predicate="links-to")')
    elif kind == "Python":
        embedded.write("finder.py", "from starflow_actor import found, run\n"
                       "run(lambda step: [found(step.text('text'), predicate='links-to')])")
        actors["finder"] = {"command": [sys.executable, "finder.py"]}
    elif kind == "C++":
        actors["finder"] = plugin(embedded, ROOT / "include", """
            if (step.found(starflow::text(step.input(), "text"), "links-to").size() != 2) throw std::exception();""")
    else:
        actors["finder"] = {"tool": ["cat"], "stdin": "{text}", "emit": {"extract": True, "predicate": "links-to"}}
    actors["finder"]["on"] = ["new.note"]
    embedded.run([note("n", text=TEXT)], "--max-fanout", 2)
    assert edges(embedded.export()) == FOUND


def test_a_plugin_of_interface_1_still_loads_and_runs(embedded):
    embedded.config["actors"]["old"] = {"on": ["new.note"], **plugin(embedded, CASES / "plugin-interface-1", """
        const auto id = step.emit({{"dtype", "thing"}}, {.key = "k"});
        step.update({{"seen", step.fetch("n") && step.in_scope("a.example") && step.has_actor("old") &&
                              !step.stop_requested() && step.timeout().count() == 60}});
        step.relate({id, "n", "related-to", ""});
        step.event("done", "");""")}
    embedded.run([note("n")])
    stored = embedded.export()
    assert stored["n"]["seen"] is True
    assert edges(stored) == {("n", "derived-from", "thing:default:k"), ("thing:default:k", "related-to", "n")}
    assert len(embedded.json("events", "--type", "done")) == 1


def emitted_by(site, output, **settings):
    site.config["actors"]["t"] = {"tool": ["cat", site.write("output", output)], "on": ["new.note"], **settings}
    return site.json("test-actor", "t", site.write("in", [note("n")]))[1:]


def test_a_tools_colours_and_carriage_returns_reach_no_document(embedded):
    lines = emitted_by(embedded, "\x1b[1ma\x1b[0m\r\n\x1b[0m\nb\rc\n", emit={"dtype": "line", "field": "text"})
    assert [each["emit"]["text"] for each in lines if "emit" in each] == ["a", "b", "c"]
    objects = emitted_by(embedded, '\x1b[1m{"a": ["\\u001b[31mx\\r\\ny"]}\x1b[0m\r\n', emit={"dtype": "line"})
    assert objects[0]["emit"]["a"] == ["x\ny"]
    escaped = emitted_by(embedded, '{"a.example": "one\\nb.example"}\n', emit={"extract": True})
    assert [each["emit"]["record"] for each in escaped if "emit" in each] == ["b.example"]


def test_a_bad_line_may_be_an_event(embedded):
    records = emitted_by(embedded, 'Banner v1\n{"n": 1}\n', emit={"dtype": "line"}, skip_bad_lines=True)
    assert [each["emit"]["n"] for each in records if "emit" in each] == [1]
    assert [each["event"]["details"] for each in records if "event" in each] == ["Banner v1"]
