"""Follows the README's job, the tutorial and each guide as a reader would, and checks the manual's links.

A page's `sh` blocks run in order, in one shell, in an empty folder. A `text` block is all that the `sh` block before it
writes to standard output. In it, … stands for anything within a line, and a line of … alone for any number of lines.
"""

import contextlib
import os
import re
import signal
import subprocess
import urllib.parse
from pathlib import Path

import pytest
from harness import BINARY, PATIENCE, ROOT, Site, check_no_crash, eventually

README = ROOT / "README.md"
DOCS = ROOT / "docs"
GUIDES = [DOCS / "tutorial.md", *sorted((DOCS / "guides").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
NEXT_BLOCK = "\x1e"


def name_of(page):
    return str(page.relative_to(ROOT))


def steps_of(text):
    """Each `sh` block, with the `text` block that shows its output, or None."""
    steps = []
    for kind, body in FENCED.findall(text):
        if kind == "sh":
            steps.append((body, None))
        elif kind == "text":
            assert steps and steps[-1][1] is None, f"no sh block prints this:\n{body}"
            steps[-1] = (steps[-1][0], body)
    return steps


def shows(shown, printed):
    pattern = "".join(r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, re.split("… *", line))) + r"\n"
                      for line in shown.splitlines())
    # Spaces at the end of a line, and a CSV file's byte order mark, cannot be seen on a page.
    visible = "".join(line.rstrip() + "\n" for line in printed.removeprefix("\ufeff").splitlines())
    return bool(re.fullmatch(pattern, visible))


def members(session):
    """The live processes of a session. Actors have process groups of their own, so a group would miss them."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, owner = path.read_text(errors="replace").rpartition(")")[2].split()[:4]
            if int(owner) == session and state != "Z":
                found.append(int(path.parent.name))
    return found


def end_session(session):
    """Whether it was already empty."""
    left = members(session)
    for process in left:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    return not left


def paste(blocks, scratch):
    """Runs the blocks in one shell, and returns what each printed."""
    folder, programs, out, err = (scratch / name for name in ("reader", "bin", "stdout", "stderr"))
    folder.mkdir()
    programs.mkdir()
    (programs / "starflow").symlink_to(BINARY)
    script = "".join(f"{block}printf '{NEXT_BLOCK}'\n" for block in blocks)
    env = Site.environment({"PATH": f"{programs}:{os.environ['PATH']}", "no_proxy": "127.0.0.1", "LC_ALL": "C.UTF-8"})

    # Files and not pipes, which a server that is left running would hold open.
    with open(out, "wb") as stdout, open(err, "wb") as stderr:
        shell = subprocess.Popen(["sh", "-ec", script], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=stdout,
                                 stderr=stderr, start_new_session=True)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            shell.wait(2 * PATIENCE)
        code = shell.returncode
        if code == 0:
            eventually(lambda: not members(shell.pid), "the page to stop what it started")
    finally:
        eventually(lambda: end_session(shell.pid), "the page's processes to die")
        shell.wait()

    *printed, unfinished = out.read_text(errors="replace").split(NEXT_BLOCK)
    logs = "".join(f"--- {path.name}\n{path.read_text(errors='replace')}" for path in [err, *folder.glob("*.log")])
    check_no_crash(code, logs)
    ending = "did not end" if code is None else f"exited with {code}"
    assert len(printed) == len(blocks), f"this block {ending}:\n{blocks[len(printed)]}\n{unfinished}\n{logs}"
    return printed


def follow(steps, scratch):
    assert any(shown for _, shown in steps), "the page shows no output"
    for (block, shown), printed in zip(steps, paste([block for block, _ in steps], scratch)):
        assert shown is None or shows(shown, printed), f"{block}\nshould print\n{shown}\nand printed\n{printed}"


@pytest.mark.parametrize("before", ["", f"starflow run '{ROOT}/examples/messages.jsonl'\n"],
                         ids=["in an empty folder", "after the example"])
def test_the_readme_job_does_what_it_says(before, tmp_path):
    job = re.search(r"^## A first job\n(.*?)^## ", README.read_text(), re.M | re.S).group(1)
    follow([(before, None), *steps_of(job)], tmp_path)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_does_what_it_says(page, tmp_path):
    follow(steps_of(page.read_text()), tmp_path)


def test_a_page_that_fails_leaves_no_process(tmp_path):
    with pytest.raises(AssertionError, match="exited with 1"):
        paste(["sleep 600 &\necho $$ > session\n", "false\n"], tmp_path)
    assert not members(int((tmp_path / "reader" / "session").read_text()))


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    anchors = set()
    for heading in re.findall(r"^#+ +(.*?) *$", prose_of(page), re.M):
        words = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        anchor = stem = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        anchors.add(anchor)
    return anchors


def links_of(page):
    """Each relative link: as it is written, its file, and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        parts = urllib.parse.urlsplit(link)
        if not parts.scheme:
            yield link, (page.parent / urllib.parse.unquote(parts.path or page.name)).resolve(), parts.fragment


def test_every_link_resolves_and_the_index_leads_to_every_page():
    pages = set(DOCS.rglob("*.md"))
    faults = []
    for page in [README, *sorted(pages)]:
        for link, file, anchor in links_of(page):
            if not file.exists():
                faults.append(f"{name_of(page)}: {link} leads to no file")
            elif anchor and file.suffix == ".md" and anchor not in anchors_of(file):
                faults.append(f"{name_of(page)}: {link} leads to no heading")

    listed = {file for _, file, _ in links_of(DOCS / "README.md")} | {DOCS / "README.md"}
    faults += [f"{name_of(page)} is not in the index" for page in sorted(pages - listed)]
    assert not faults, "\n".join(faults)
