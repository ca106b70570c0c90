"""Printing tables."""

import statistics


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def table(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
