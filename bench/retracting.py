"""Taking the same 10,000 documents out of a store of 100,000, and out of one of 1,000,000."""

import itertools
import json
from typing import Any, Iterator

from embedded import Figures
from rig import STARFLOW, document, expect, finish, scratch

TAKEN = 10_000
FANOUT = 10


def tree(name: str, count: int) -> Iterator[list[dict[str, Any]]]:
    """Each document with the relation from its parent, as an actor outside would send them."""
    body = json.loads(document("body"))
    for number in range(count):
        own, parent = f"{name}{number}", f"{name}{(number - 1) // FANOUT}" if number else "root"
        lineage = {"extensions": {"star_server": {"trace_id": "t", "root_id": "root", "parent_id": parent, "depth": 1,
                                                  "hop": 2, "actor_path": ["seed", "outside"]}}}
        yield [body | {"_id": own} | lineage, {"dtype": "relation", "source": parent, "target": own} | lineage]


def measure(count: int) -> Figures:
    with scratch() as folder:
        with (folder / "input.jsonl").open("w") as file:
            file.write(json.dumps({"_id": "root", "dtype": "note"}) + "\n")
            good = tree("good", count - TAKEN)
            bad = tree("bad", TAKEN)
            # A step stores its outputs together. The steps lie evenly through the store.
            for _ in range(TAKEN // FANOUT):
                pairs = [*itertools.islice(bad, FANOUT), *itertools.islice(good, FANOUT * (count // TAKEN - 1))]
                file.writelines(json.dumps(each) + "\n" for pair in pairs for each in pair)
        flags = ["--data", str(folder / "data"), "--json"]
        finish(STARFLOW, "run", folder / "input.jsonl", "--max-documents", 2 * count, *flags)
        retraction = finish(STARFLOW, "retract", "bad0", *flags)
        done = json.loads(retraction.output)
        expect("documents taken", sum(done["removed"].values()) - done["removed"]["relation"], TAKEN)
        restore = finish(STARFLOW, "restore", done["id"], *flags)
        return {"starflow": retraction.seconds, "restore s": restore.seconds, "peak MiB": retraction.peak_mib}


def retraction() -> Figures:
    return {"baseline": measure(100_000)["starflow"]} | measure(1_000_000)
