"""Runs the tutorial's `sh` blocks, and looks for its `text` blocks in their output, with … for anything."""

import os
import re
import subprocess

from harness import BINARY, PATIENCE, ROOT, Site


def test_the_tutorial_does_what_it_says(tmp_path):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / "tutorial.md").read_text(), re.M | re.S)
    script = "".join(body for kind, body in blocks if kind == "sh")
    shown = [body for kind, body in blocks if kind == "text"]
    assert script and shown

    env = Site.environment({"PATH": f"{BINARY.parent}:{os.environ['PATH']}"})
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True,
                          timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    rest = done.stdout
    for block in shown:
        found = re.search(".*".join(map(re.escape, block.split("…"))), rest)
        assert found, f"{block}\nis not in\n{rest}"
        rest = rest[found.end():]
