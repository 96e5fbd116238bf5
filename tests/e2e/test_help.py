"""The help, and the man page and completions that are made from the same definitions."""

import os
import re
import shlex
import subprocess

import pytest
from harness import BINARY, PATIENCE, Site


def run(*command, stdin="", cwd=None):
    env = Site.environment({"PATH": f"{BINARY.parent}:{os.environ['PATH']}", "MANWIDTH": "300", "LC_ALL": "C.UTF-8"})
    return subprocess.run(command, input=stdin, cwd=cwd, env=env, capture_output=True, text=True, timeout=PATIENCE)


def helps(path=()):
    text = run(BINARY, *path, "--help").stdout
    yield path, text
    for name in re.findall(r"^  ([a-z][a-z-]*)  +[A-Z]", text, re.M):
        yield from helps((*path, name))


@pytest.fixture(scope="module")
def commands():
    found = dict(helps())
    assert {("doctor",), ("traces", "show")} <= found.keys()
    return found


def examples_in(text):
    return re.findall(r"^  (starflow .*)", text.partition("\nExample")[2], re.M)


def test_the_commands_stand_under_their_jobs(commands):
    jobs = dict(re.findall(r"^(\w[^\n]*):\n((?:  .*\n)+)", commands[()], re.M))
    assert "  import " in jobs["Bring data in"] and "  retract " in jobs["Correct and redo"]
    assert not {"Commands", "Subcommands"} & jobs.keys()


def test_each_command_has_an_example_that_it_takes(commands, tmp_path):
    for path, text in commands.items():
        assert examples_in(text), path
        for example in examples_in(text):
            words = shlex.split(re.split(" [|>] ", example)[0])
            assert tuple(words[1:1 + len(path)]) == path
            # The config is missing, so no command gets as far as a server.
            done = run(*words, *([] if "--config" in words else ["--config", "none"]), cwd=tmp_path)
            assert "Run with --help" not in done.stderr, example


def test_the_man_page_has_every_option_and_example(commands):
    shown = run("man", "--warnings", "-l", "-", stdin=run(BINARY, "generate", "man").stdout)
    assert (shown.returncode, shown.stderr) == (0, "")
    for path, text in commands.items():
        for words in (*examples_in(text), *re.findall(r"^  (--\S+)", text, re.M)) if path else ():
            assert words in shown.stdout


COMPLETE = {
    "bash": 'source ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _starflow; echo "${COMPREPLY[@]}"',
    # zsh itself picks those that fit the word.
    "zsh": 'words=("$@"); CURRENT=$#; _files() {}; compadd() { shift; echo ${(M)@:#$words[-1]*} }; source ./script',
    "fish": 'source ./script; complete -C "$argv" | cut -f 1 | grep -vx script',
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_completions(shell, tmp_path):
    (tmp_path / "script").write_text(run(BINARY, "generate", shell).stdout)
    for line, expected in {
        "retr": {"retract", "retractions"},
        "traces c": {"cancel", "continue"},
        "--data keys traces w": {"wait"},
        "traces wait x --ti": {"--timeout"},
        "traces show x --ti": set(),
        "search traces --co": {"--count", "--config", "--couchdb"},
        "--config tr": set(),
    }.items():
        done = run(shell, "-c", COMPLETE[shell], "--" if shell == "fish" else shell, "starflow", *line.split(),
                   cwd=tmp_path)
        assert (set(done.stdout.split()), done.stderr) == (expected, ""), line
