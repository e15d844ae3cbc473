"""Scores on the terminal."""

import json


def print_scores(scores: dict[str, dict[str, float]], as_json: bool, decimals: int = 1) -> None:
    if as_json:
        print(json.dumps(scores, indent=2))
        return
    width = max(map(len, scores))
    columns = {metric: max(8, len(metric) + 2) for metric in next(iter(scores.values()))}
    print(" " * width + "".join(metric.rjust(size) for metric, size in columns.items()))
    for name, row in scores.items():
        cells = (
            f"{value:{columns[metric]}.{decimals if isinstance(value, float) else 0}f}"
            for metric, value in row.items()
        )
        print(name.ljust(width) + "".join(cells))
