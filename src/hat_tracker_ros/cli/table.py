"""Scores on the terminal."""

import json
from collections.abc import Mapping


def print_scores(
    scores: Mapping[str, Mapping[str, float | None]], as_json: bool, decimals: int = 1
) -> None:
    if as_json:
        print(json.dumps(scores, indent=2))
        return

    def text(value: float | None) -> str:
        return "-" if value is None else f"{value:.{decimals if isinstance(value, float) else 0}f}"

    width = max(map(len, scores))
    columns = {metric: max(8, len(metric) + 2) for metric in next(iter(scores.values()))}
    print(" " * width + "".join(metric.rjust(size) for metric, size in columns.items()))
    for name, row in scores.items():
        cells = (text(value).rjust(columns[metric]) for metric, value in row.items())
        print(name.ljust(width) + "".join(cells))
