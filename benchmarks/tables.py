"""Markdown tables. Apart from common.py, which needs the labelled data."""


def print_row(*cells: object) -> None:
    text = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(text), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
