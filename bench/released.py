"""This build against version 0.1, on the paths that must not get slower."""

import functools
import statistics
import subprocess
from pathlib import Path
from typing import Callable

from embedded import Figures
from rig import ROOT, STARFLOW


@functools.cache
def old_program() -> Path:
    return Path(subprocess.check_output([ROOT / "scripts" / "build-format-1"], text=True).strip())


def beside_old(measure: Callable[[Path], Figures]) -> Callable[[], Figures]:
    @functools.wraps(measure)
    def compare() -> Figures:
        # In this order a drift in the machine's speed weighs on both alike.
        old, new, new_again, old_again = (
            measure(program)["starflow"] for program in (old_program(), STARFLOW, STARFLOW, old_program()))
        return {"starflow": statistics.mean([new, new_again]), "baseline": statistics.mean([old, old_again]),
                "% between the two runs of 0.1": 100 * abs(old - old_again) / statistics.mean([old, old_again])}
    return compare
