"""Usage errors, the data folder, the terminal and `export`."""

import os
import pty
import select
import sqlite3
import subprocess

import pytest
from harness import eventually
from samples import add_endless_actor, note


@pytest.mark.parametrize("arguments, named", [
    (["run"], "file"), (["run", "absent.jsonl"], "absent.jsonl"), (["run", "."], "."), (["frobnicate"], "frobnicate"),
    (["run", "--actor", "whoiz", "x"], "domain-enricher"), (["run", "-", "--enable", "whoiz"], "url-extractor"),
    (["run", "-", "--max-depth", "deep"], "--max-depth"), (["run", "-", "--allow", "192.0.2.0/33"], "192.0.2.0/33"),
    (["run", "-", "--colour"], "--colour"), (["run", "--targets", "-"], "--actor"), (["export"], "--data"),
    (["run", "-", "--config", "absent.toml"], "absent.toml"),
])
def test_a_usage_error_exits_2_and_leaves_nothing_behind(embedded, arguments, named):
    done = embedded.cli(*arguments, bare=True, expect=2)
    assert named in done.stderr and done.stdout == ""
    assert list(embedded.folder.iterdir()) == []


@pytest.mark.parametrize("config, named", [
    ("[limit]", ["limit", "limits", "actors"]),
    ("[limits]\nmax_dept = 1", ["max_dept", "max_fanout"]),
    ('[limits]\nmax_depth = "8"', ["limits.max_depth"]),
    ("[retry]\nattempts = 0", ["retry.attempts"]),
    ("\n[limits", ["bad.toml", "2"]),
    ("[actors.whoiz]\nenabled = true", ["whoiz", "url-extractor"]),
    ('[actors.a]\ncomand = ["true"]', ["comand", "command"]),
    ('[actors.a]\ncommand = "python3 a.py"', ["actors.a.command"]),
    ('[actors.a]\ncommand = ["./absent"]', ["absent"]),
    ('[actors.a]\ncommand = ["true"]\non = ["documents.new.note"]', ["actors.a.on"]),
])
def test_a_mistake_in_the_config_is_named(embedded, config, named):
    log = embedded.cli("run", "-", "--config", embedded.write("bad.toml", config), bare=True, expect=2).stderr
    assert all(word in log for word in named), log


def test_a_failure_outranks_a_truncation(embedded):
    add_endless_actor(embedded)
    assert embedded.run([note("x", "name"), {}], expect=1)["traces"] == {"truncated": 1}


def test_a_newer_data_format_is_refused_and_left_alone(embedded):
    embedded.run([note("n")])
    (path,) = (embedded.folder / "starflow-data").glob("*.db")
    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 9999")
    database.close()
    before = path.read_bytes()
    for command in ["run", "input.jsonl"], ["export"]:
        assert "Upgrade Starflow" in embedded.cli(*command, expect=2).stderr
    assert path.read_bytes() == before


def test_progress_shows_on_a_terminal_and_nowhere_else(embedded):
    embedded.actor("slow", 'wait_for_file("go")', on=["new.note"])
    screen, terminal = pty.openpty()
    command = embedded.command("run", embedded.write("notes", [note("a"), note("b")]))
    shown = bytearray()

    def shows_progress():
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return b"2 read" in shown
    with subprocess.Popen(command, cwd=embedded.folder, env=embedded.environment(), stdout=subprocess.PIPE,
                          stderr=terminal) as run:
        try:
            eventually(shows_progress)
        finally:
            embedded.write("go", "")
        result = run.stdout.read()
    os.close(screen)
    os.close(terminal)
    assert run.returncode == 0 and b"complete" in result and b"\x1b" not in result
    assert "\x1b" not in embedded.cli("run", "--actor", "slow", "x").stderr


def test_export_filters_and_feeds_another_run(site):
    site.run([note("a", dataset="one"), note("b", "memo", dataset="one"), note("c")])
    assert list(site.export("--dataset", "one", "--dtype", "note")) == ["a"]
    assert list(site.export("--dataset", "default")) == ["c"]
    assert site.export("--dtype", "absent") == {}
    assert site.json("run", "-", stdin=site.cli("export").stdout)["duplicates"] == 3


def test_export_ends_quietly_at_a_closed_pipe_and_loudly_at_a_full_disk(embedded):
    embedded.run([note(f"n{i}", text="x" * 2000) for i in range(500)])
    export = embedded.start("export", stdout=subprocess.PIPE)
    assert export.popen.stdout.readline().startswith(b"{")
    export.popen.stdout.close()
    assert (export.wait(), export.log) == (0, "")
    with open("/dev/full", "wb") as full:
        export = embedded.start("export", stdout=full)
    assert export.wait() == 1 and "No space left" in export.log
