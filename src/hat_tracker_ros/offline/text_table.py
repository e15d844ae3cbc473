"""The numbers in a MOTChallenge text file, whatever its separator, title or header."""

import math
import re
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import read_text
from hat_tracker_ros.tracking.boxes import Array

COLUMNS = "frame, id, left, top, width, height, score"
_LEADING_HEADINGS = ("frame", "id", "left|x", "top|y", "w", "h")


def read_table(path: Path) -> Array:
    """N x 10 values, NaN in the columns that the file lacks."""
    table: list[list[float]] = []
    has_text, width, decimal_marks = False, 0, dict[str, int]()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = _split(line)
        if not cells or (cells[0].startswith("#") and not _is_header(cells)):
            continue
        if _is_header(cells):
            if not all(map(re.search, _LEADING_HEADINGS, (cell.lower() for cell in cells))):
                raise InputError(f"{path}, line {number}: the columns must be {COLUMNS}")
        elif table or sum(cell[-1:].isdigit() for cell in cells) > len(cells) / 2:
            width = width or len(cells)
            table.append(_parse(cells, width, f"{path}, line {number}"))
            if _rare_separator(line):
                decimal_marks = (
                    dict.fromkeys(re.findall(r"\d([,.])\d", line), number) | decimal_marks
                )
        else:
            has_text = True
    if len(decimal_marks) > 1:  # one of them may group thousands
        lines = "line {} has a comma and line {} a point".format(*map(decimal_marks.get, ",."))
        raise InputError(f"{path}: in its numbers, {lines}; save it without thousands separators")
    if has_text and not table:
        raise InputError(f"{path} has no rows of {COLUMNS}")
    return np.array(table).reshape(-1, 10)


def _rare_separator(line: str) -> str | None:
    """With one of these, a comma is a decimal mark."""
    return next((separator for separator in ";\t|" if separator in line.strip()), None)


def _split(line: str) -> list[str]:
    line = line.replace('"', "").replace("\N{MINUS SIGN}", "-")
    if separator := _rare_separator(line):
        cells = line.replace(",", ".").split(separator)
    else:
        cells = line.split("," if "," in line else None)
    cells = [cell.strip() for cell in cells]
    filled = [index for index, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def _is_header(cells: list[str]) -> bool:
    return (
        not cells[0].isdigit()
        and len(cells) >= 6
        and any(
            re.fullmatch(r"\W*(frame[ _]?(id|no|number|index)?)\W*", cell.lower()) for cell in cells
        )
    )


def _parse(cells: list[str], width: int, place: str) -> list[float]:
    try:
        values = [float(cell) for cell in cells]
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error
    if len(values) != width:
        raise InputError(f"{place}: expected {width} values, like the first row, got {len(values)}")
    if not 6 <= width <= 10:
        raise InputError(f"{place}: expected 6 to 10 values ({COLUMNS}), got {len(values)}")
    if not (1 <= values[0] < 2**31 and values[0].is_integer() and values[1].is_integer()):
        raise InputError(
            f"{place}: frame (from 1) and id must be whole numbers, got {cells[0]} and {cells[1]}"
        )
    return values + [math.nan] * (10 - len(values))
