"""`hat-tracker eval`."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from hat_tracker_ros.cli.table import print_scores
from hat_tracker_ros.errors import InputError, require_extra
from hat_tracker_ros.offline.motchallenge import Rows, find_sequences, read_rows
from hat_tracker_ros.offline.sources import Selection


def run(arguments: Namespace) -> None:
    selection = Selection(arguments.stride, arguments.second_half)
    labelled = _read_labels(arguments.ground_truth)
    runs = {}
    for name, (labels, length) in labelled.items():
        path = _results_path(arguments.results, name, len(labelled))
        if path.exists() or not arguments.results.is_dir():
            results = _checked(read_rows(path), path)
            length = length or int(max(labels.frames.max(), results.frames.max(initial=0)))
            runs[name] = (results, labels, _frames(results, path, length, selection))
    if not runs:
        raise InputError(f"{arguments.results} has no results, such as {next(iter(labelled))}.txt")
    if absent := [name for name in labelled if name not in runs]:
        print(f"not scored, for want of results: {', '.join(absent)}", file=sys.stderr)

    require_extra("eval", "scoring", "trackeval")
    with contextlib.redirect_stdout(sys.stderr):  # trackeval may print when imported
        from hat_tracker_ros.offline.evaluation import evaluate
    print_scores(evaluate(runs), arguments.json)


def _read_labels(path: Path) -> dict[str, tuple[Rows, int | None]]:
    """Each sequence's labels, and its length where that is known."""
    owner = path.resolve().parent.parent
    if path.is_dir():
        found = [(s.name, s.labels_path, s.length) for s in find_sequences(path)]
    elif path.resolve().parent.name == "gt" and (owner / "seqinfo.ini").is_file():
        found = [(s.name, path, s.length) for s in find_sequences(owner)]
    else:
        found = [(path.stem, path, 0)]
    labelled = {}
    for name, file, length in found:
        labels = read_rows(file)
        if not len(_checked(labels.scored_labels(), file)):
            raise InputError(f"{file} has no labels to score (class 1, with a non-zero 7th column)")
        labelled[name] = (labels, length or None)
    return labelled


def _results_path(results: Path, name: str, sequence_count: int) -> Path:
    if results.is_dir():
        return results / f"{name}.txt"
    if sequence_count > 1:
        raise InputError(f"{results} must be a folder, to be scored on {sequence_count} sequences")
    return results


def _checked(rows: Rows, path: Path) -> Rows:
    if len(broken := rows.frames[~np.isfinite(rows.boxes).all(axis=1)]):
        raise InputError(f"{path}: a box in frame {broken[0]} is not finite")
    pairs, counts = np.unique(np.column_stack([rows.frames, rows.ids]), axis=0, return_counts=True)
    if len(doubled := pairs[counts > 1]):
        raise InputError(f"{path}: frame {doubled[0, 0]} has ID {doubled[0, 1]} more than once")
    return rows


def _frames(results: Rows, path: Path, length: int, selection: Selection) -> range:
    frames = selection.frame_numbers(length)
    if results.frames.max(initial=0) > length:
        raise InputError(f"{path} has frame {results.frames.max()}, past the sequence's {length}")
    if not frames:
        raise InputError(f"{path}: the second half of {length} frames is empty")
    spacing = np.gcd.reduce(results.frames - frames[0])
    if len(np.unique(results.frames)) > 10 and spacing > selection.stride:
        print(f"{path} has only every {spacing}th frame: add --stride {spacing}?", file=sys.stderr)
    return frames
