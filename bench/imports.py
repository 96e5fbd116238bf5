"""Finding indicators in text, and importing them."""

import json
import random
from pathlib import Path

from embedded import Figures, disk_bytes
from rig import STARFLOW, expect, finish, scratch

MEGABYTE = 1_000_000
PROSE = ("The loader (see Figure 2) writes setup.py to disk, waits 30 seconds, and then asks its server for a task. "
         "We saw version 4.2 in May; it's the first with a plug-in for mail, e.g. to read the user's inbox.\n")
# Each nearly is an indicator, or makes one that never ends.
HARD_TEXTS = ["a.", "1.", "a@", "a+", "1:", "[.]", "[", "http://", "http://a.test/(", "a[.]test/", "\x1b]", "ä", "-1",
              "&#", "f", "_http://a.test/_ ", "192.0.2.1-"]


def value(generator: random.Random, number: int) -> str:
    return generator.choice([
        f"host-{number}[.]example.org", f"10.{number >> 16}.{number >> 8 & 255}.{number & 255}",
        f"{generator.getrandbits(256):064x}", f"hxxps://example[.]net/{number}/gate.php?id=7",
        f"user{number}@example.com"])


def megabytes_a_second(file: Path, text: str) -> float:
    size = file.write_bytes(text.encode())
    return size / MEGABYTE / finish(STARFLOW, "import", "--dry-run", file).seconds


def scan() -> Figures:
    """Prose, a report with a new indicator in every 450 bytes, and the hard texts at two sizes."""
    generator = random.Random(1)
    with scratch() as folder:
        file = folder / "report.txt"
        rate = megabytes_a_second(file, "".join(f"{2 * PROSE}{value(generator, n)}\n" for n in range(200_000)))
        plain = megabytes_a_second(file, PROSE * 400_000)
        hard = [[hard_rate(file, piece, size) for size in (MEGABYTE, 8 * MEGABYTE)] for piece in HARD_TEXTS]
    return {"MB/s on a report": rate, "MB/s on prose": plain,
            "MB/s on the hardest text": min(large for _, large in hard),
            "times the cost of a byte at 8 times the size, at worst": max(small / large for small, large in hard)}


def hard_rate(file: Path, piece: str, size: int) -> float:
    # A space now and then keeps a link under the limit, past which it is an error.
    return megabytes_a_second(file, (piece * (20_000 // len(piece)) + " ") * (size // 20_000))


def import_list(count: int = 1_000_000) -> Figures:
    generator = random.Random(2)
    with scratch() as folder:
        with (folder / "list").open("w") as file:
            file.writelines(value(generator, number) + "\n" for number in range(count))
        run = finish(STARFLOW, "import", folder / "list", "--format", "list", "--data", folder / "data", "--json")
        expect("values stored", json.loads(run.output)["stored"], count)
        return {"starflow": count / run.seconds, "peak MiB": run.peak_mib, "bytes on disk": disk_bytes(folder) / count}
