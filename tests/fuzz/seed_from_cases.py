"""Writes each value and text of the cases as a file in the folder that is named."""

import json
import sys
from pathlib import Path

for name in "indicators", "scope":
    for number, line in enumerate((Path(__file__).parents[1] / "cases" / f"{name}.jsonl").read_bytes().splitlines()):
        case = json.loads(line)
        text = case.get("value") or case.get("text") or case.get("target", "")
        Path(sys.argv[1], f"{name}-{number}").write_text(text)
