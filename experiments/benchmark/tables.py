"""A large CSV file, made up."""

import random
from pathlib import Path

NUMBERS, COUNTS, CATEGORIES = 16, 4, 3
PLACES = "north", "south", "east", "west"


def write_table(path: Path, size: int) -> int:
    """Repeats one block of rows up to `size` bytes, and returns the number of rows."""
    draw = random.Random(1)
    lines = [
        ",".join(
            [f"{draw.gauss(0, 100):.4f}" for _ in range(NUMBERS)]
            + [str(draw.randrange(1000)) for _ in range(COUNTS)]
            + [draw.choice(PLACES) for _ in range(CATEGORIES)]
            + [draw.choice(("sick", "well"))]
        )
        for _ in range(10_000)
    ]
    block = "\n".join(lines) + "\n"
    names = [f"c{place}" for place in range(NUMBERS + COUNTS + CATEGORIES)]
    blocks = -(-size // len(block))
    with path.open("w") as file:
        print(*names, "label", sep=",", file=file)
        file.writelines(block for _ in range(blocks))
    return blocks * len(lines)
