"""Runs clang-tidy on each unit of a build, except those that have passed with exactly this content."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "starflow" / "tidy"


def fingerprint(unit: dict[str, str], tool_version: str) -> str:
    """Of the tool, its settings, the flags and each of our files that the unit includes."""
    words = shlex.split(unit["command"])
    output = words.index("-o")
    rule = subprocess.run([*words[:output], *words[output + 2:], "-MM", "-MG"], cwd=unit["directory"],
                          capture_output=True, text=True, check=True).stdout
    included = [Path(unit["directory"], name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    texts = [tool_version, unit["command"]]
    settings = [ROOT / ".clang-tidy", ROOT / "tests/.clang-tidy"]
    texts += [path.read_text() for path in settings + included if path.exists()]
    return hashlib.sha256("\0".join(texts).replace(str(ROOT), "").encode()).hexdigest()


def check(tool: str, tool_version: str, build: Path, unit: dict[str, str]) -> bool:
    passed = CACHE / fingerprint(unit, tool_version)
    if passed.exists():
        return True
    # A unity unit lies in the build folder, where clang-tidy would not find the tests' own settings.
    is_test = Path(unit["file"]).is_relative_to(build / "tests") or Path(unit["file"]).is_relative_to(ROOT / "tests")
    settings = ROOT / ("tests/.clang-tidy" if is_test else ".clang-tidy")
    ours = f"^{re.escape(str(ROOT))}/({'tests' if is_test else 'src|include|bench|examples'})/"
    result = subprocess.run([tool, "--quiet", "-p", str(build), f"--config-file={settings}", f"--header-filter={ours}",
                             "--extra-arg=-Wno-error", unit["file"]], capture_output=True, text=True)
    if result.returncode == 0:
        passed.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(tool: str, build: Path) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([tool, "--version"], capture_output=True, text=True, check=True).stdout.split("\n")[0]
    units = [unit for unit in json.loads((build / "compile_commands.json").read_text())
             if unit["file"].endswith((".cpp", ".cxx")) and Path(unit["file"]).exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda unit: check(tool, version, build, unit), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]).resolve()))
