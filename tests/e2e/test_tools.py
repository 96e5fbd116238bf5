import json
from pathlib import Path

import pytest
from harness import eventually

LINES = {"dtype": "line", "field": "text"}


def try_tool(site, tool, fields=None, expect=0, **settings):
    """The texts that the tool yields, or its failure."""
    site.config["actors"]["t"] = {"tool": tool, "emit": LINES, **settings}
    records = site.json("test-actor", "t", site.write("in", [{"dtype": "note", **(fields or {})}]), expect=expect)
    return records[-1] if expect else [record["emit"]["text"] for record in records if "emit" in record]


def script(code):
    return ["sh", "-c", code]


def test_text_and_json_tools_form_a_chain(embedded):
    embedded.config["actors"] = {
        "names": {"tool": ["printf", r"www.%s\r\n\n  mail.%s", "{record|target}", "{record|target}"],
                  "on": ["new.domain"],
                  "emit": {"dtype": "name", "field": "name", "key": "{name}", "predicate": "related-to"}},
        "ports": {"tool": ["printf", r'{{"host": "%s", "port": 25, "dtype": "other"}}\n', "{name}"],
                  "on": ["new.name"], "emit": {"dtype": "service", "key": "{host}:{port}"}}}
    embedded.run([{"_id": "d1", "dtype": "domain", "data": {"record": "a.test"}}])
    embedded.cli("run", "--actor", "names", "b.test")
    stored = embedded.export()
    assert {key for key, d in stored.items() if d["dtype"] == "service"} == {
        f"service:default:{host}.{domain}.test:25" for host in ("www", "mail") for domain in "ab"}
    assert {d["target"] for d in stored.values() if d.get("source") == "d1" and d["predicate"] == "related-to"} == {
        "name:default:www.a.test", "name:default:mail.a.test"}


def test_a_value_stays_one_argument(embedded):
    value = "a b; $(echo x) `echo y` {n} * 'q\""
    tool = ["printf", r"%s\n", "{v}", "--n={n}", "x{dash}", "--", "{phone}"]
    assert try_tool(embedded, tool, {"v": value, "n": -1.5, "dash": "-v", "phone": "+15550100"}) == [
        value, "--n=-1.5", "x-v", "--", "+15550100"]


@pytest.mark.parametrize("value, cause", [
    (None, "missing or empty"), ("", "missing or empty"), ([1], "not text or a number"), ("--help", "flag"),
    (-1, "flag"), ("+tcp", "flag"), ("@file", "flag"), ("a\0b", "zero byte"),
    pytest.param("x" * 131072, "too long", id="long")])
def test_a_bad_value_fails_for_good_and_the_tool_does_not_run(embedded, value, cause):
    failure = try_tool(embedded, ["touch", "ran", "{name}.txt"], {"name": value}, expect=1)
    assert not failure["retry"] and "{name}" in failure["error"] and cause in failure["error"]
    assert not (embedded.folder / "ran").exists()


@pytest.mark.parametrize("code, settings, cause", [
    ("echo a; echo broken >&2; exit 3", {}, "exited with status 3; its standard error ends: broken"),
    ("true", {"exit_codes": [1]}, "exited with status 0"),
    ("kill -KILL $$", {}, "signal 9"),
    ("sleep 600", {"timeout": 0.2}, "timed out"),
    ("exec >&-; sleep 600", {"timeout": 0.2}, "timed out"),
    ("yes", {"timeout": 0.2}, "timed out"),
    ("cat /dev/zero", {}, "over the limit"),
    ("echo plain", {"emit": {"dtype": "line"}}, "set emit.field")])
def test_a_failing_tool_is_retried(embedded, code, settings, cause):
    failure = try_tool(embedded, script(code), expect=1, **settings)
    assert failure["retry"] and cause in failure["error"]


def test_other_exit_codes_empty_input_and_bytes_that_are_not_utf8(embedded):
    assert try_tool(embedded, ["grep", "x"], exit_codes=[0, 1]) == []
    assert try_tool(embedded, ["printf", r"caf\351"]) == ["caf\ufffd"]


def test_a_line_without_the_key_fails_for_good(embedded):
    failure = try_tool(embedded, ["echo", "a"], expect=1, emit={**LINES, "key": "{host}"})
    assert not failure["retry"] and '"host" is missing' in failure["error"]


def test_a_child_left_holding_the_output_is_killed(embedded):
    (pid,) = try_tool(embedded, script("sleep 600 & echo $!"))

    def is_gone():
        try:
            return not Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return True
    eventually(is_gone)


@pytest.mark.parametrize("entry, cause", [
    ({"tool": []}, "needs a program"),
    ({"tool": ["no-such-program"]}, "cannot find the program"),
    ({"tool": ["{x}"]}, "may not hold a field"),
    ({"tool": ["echo", "--{x}"]}, "name a flag"),
    ({"tool": ["/bin/sh", "-ec", "echo {x}"]}, "shell code"),
    ({"tool": ["env", "bash", "-o", "pipefail", "-c", "echo {x}"]}, "shell code"),
    ({"tool": ["awk", "{print $1}"]}, "write {{ or }}"),
    ({"tool": ["echo", "a}"]}, "write {{ or }}"),
    ({"emit": {}}, "actors.t.emit.dtype"),
    ({"emit": {**LINES, "key": "text"}}, "actors.t.emit.key"),
    ({"exit_codes": [0, 256]}, "actors.t.exit_codes"),
    ({"command": ["echo"]}, "only one of")], ids=json.dumps)
def test_a_faulty_entry_is_refused(embedded, entry, cause):
    embedded.config["actors"]["t"] = {"tool": ["echo"], "emit": LINES, **entry}
    assert cause in embedded.cli("test-actor", "t", "x", expect=2).stderr


def test_a_shell_may_take_a_value_as_its_argument(embedded):
    assert try_tool(embedded, [*script('echo "$1" | tr a b'), "sh", "{v}"], {"v": "a;a"}) == ["b;b"]
