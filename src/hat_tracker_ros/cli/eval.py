"""`hat-tracker eval`."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from hat_tracker_ros.cli.table import print_scores
from hat_tracker_ros.errors import InputError, require_extra
from hat_tracker_ros.evaluation.alignment import Aligned, align
from hat_tracker_ros.evaluation.classes import NO_CLASSES, with_labelled_classes
from hat_tracker_ros.evaluation.description import describe
from hat_tracker_ros.evaluation.inputs import find_results, read_results, read_truths
from hat_tracker_ros.evaluation.metrics import evaluate
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.offline.annotations import Annotations
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.outputs import protect
from hat_tracker_ros.offline.recordings import find_recordings, is_bag, recording_name

_NO_OVERLAP = 1.0  # DetA, in percent

Runs = dict[str, dict[str, Aligned]]  # by the run's name and the sequence's


def run(arguments: Namespace) -> None:
    if arguments.report:
        if arguments.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report must end in .html, got {arguments.report}")
        require_extra("eval", "--report", "jinja2")
    selection = Selection(
        arguments.stride,
        arguments.second_half,
        frame_rate=arguments.fps,
        image_topic=arguments.topic,
    )
    truths = {}
    if arguments.ground_truth:
        truths = read_truths(arguments.ground_truth, arguments.truth_topic, arguments.fps)
    elif arguments.truth_topic:
        raise InputError("--truth-topic needs the ground truth's bag as an argument")
    sources = _sources(arguments.source, list(truths))
    runs = _read_runs(arguments, truths, sources, selection)
    read = [*truths.values(), *(one.results for of in runs.values() for one in of.values())]
    if arguments.topic and not any([*map(is_bag, sources.values()), *(one.topic for one in read)]):
        raise InputError("--topic needs a bag, and there is none")

    scores = {label: _score(of) for label, of in runs.items()} if truths else {}
    _print(scores or {label: _describe(of) for label, of in runs.items()}, arguments.json)
    if arguments.report:
        from hat_tracker_ros.evaluation.report.page import render

        protect([one.path for one in read], arguments.report, "--report")
        recordings = {
            name: sources.get(name) or (one.truth and one.truth.recording) or one.results.recording
            for of in runs.values()
            for name, one in of.items()
        }
        with atomic_path(arguments.report) as partial:
            partial.write_text(render(runs, scores, recordings, selection), "utf-8", "replace")
    if damage := dict.fromkeys(one.damage for one in read if one.damage):
        raise InputError(f"{'; '.join(damage)}. The figures cover what could be read")


def _sources(path: Path | None, names: list[str]) -> dict[str, Path]:
    if path and not path.exists():
        raise InputError(f"--source {path} does not exist")
    found = find_recordings(path) if path else []
    if len(found) == len(names) == 1:
        return {names[0]: found[0]}
    return {recording_name(one): one for one in found}


def _read_runs(
    arguments: Namespace,
    truths: dict[str, Annotations],
    sources: dict[str, Path],
    selection: Selection,
) -> Runs:
    paths = list(dict.fromkeys([arguments.results, *arguments.compare]))
    are_distinct = len({path.name for path in paths}) == len(paths)
    labels = [path.name if are_distinct and path.name else str(path) for path in paths]
    found = [find_results(path, list(truths) or None) for path in paths]
    if truths:
        # Combined scores compare only over the same sequences.
        shared = [name for name in truths if all(name in files for files in found)]
        if not shared:
            raise InputError(f"{' and '.join(labels)} have no sequence in common")
        if absent := [name for name in truths if name not in shared]:
            print(f"not scored, for want of results: {', '.join(absent)}", file=sys.stderr)
        found = [{name: files[name] for name in shared} for files in found]
    classes = arguments.classes.strip("[]").split(",") if arguments.classes else []
    runs: Runs = {label: {} for label in labels}
    for label, files in zip(labels, found, strict=True):
        for name, path in files.items():
            results = read_results(path, arguments.results_topic, arguments.fps)
            one = align(results, truths.get(name), selection, sources.get(name))
            runs[label][name] = one = with_labelled_classes(one, classes)
            for note in one.notes:
                print(results, note, file=sys.stderr)
        if truths and not any(
            any(one.results.class_names.values()) for one in runs[label].values()
        ):
            print(f"{label} has {NO_CLASSES}", file=sys.stderr)
    return runs


def _score(sequences: dict[str, Aligned]) -> dict[str, dict[str, float]]:
    scored = {
        n: (one.rows, one.truth.rows, one.frames) for n, one in sequences.items() if one.truth
    }
    scores = evaluate(scored)
    for name, one in sequences.items():
        if len(one.rows) and scores[name]["DetA"] < _NO_OVERLAP:
            advice = "check that both give left, top, width and height, in the same image's pixels"
            print(f"{one.results} hardly overlaps {one.truth}; {advice}", file=sys.stderr)
    return scores


def _describe(sequences: dict[str, Aligned]) -> dict[str, dict[str, float | None]]:
    return {name: describe(one) for name, one in sequences.items()}


def _print(runs: Mapping[str, Mapping[str, Mapping[str, float | None]]], as_json: bool) -> None:
    rows = {
        f"{name}: {label}" if len(runs) > 1 else name: of[name]
        for name in dict.fromkeys(name for of in runs.values() for name in of)
        for label, of in runs.items()
        if name in of
    }
    print_scores(rows, as_json)
