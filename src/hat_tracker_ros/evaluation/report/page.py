"""Filling in page.html."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.evaluation.alignment import Aligned
from hat_tracker_ros.evaluation.description import SHORT_TRACK, describe, lives
from hat_tracker_ros.evaluation.metrics import COMBINED
from hat_tracker_ros.evaluation.report.identities import (
    Life,
    Sighting,
    follow,
    handovers,
    worst_switches,
)
from hat_tracker_ros.evaluation.report.pictures import colour_of, images_of, picture
from hat_tracker_ros.offline.frames import Selection

MAX_IDENTITIES = 100  # in one sequence's timeline
MAX_SWITCHES = 6  # shown for one run on one sequence
_BIRTH_BINS = 24

Scores = Mapping[str, Mapping[str, Mapping[str, float]]]  # by run, sequence and metric


def render(
    runs: Mapping[str, Mapping[str, Aligned]],
    scores: Scores,
    recordings: Mapping[str, Path | None],
    selection: Selection,
) -> str:
    """`runs` go by their name and then the sequence's, and `recordings` by the sequence's."""
    sequences = [
        _sequence(name, {run: of[name] for run, of in runs.items() if name in of}, path, selection)
        for name, path in recordings.items()
    ]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["css_colour"] = lambda track, run: "#{2:02x}{1:02x}{0:02x}".format(
        *colour_of(track, run)
    )
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    figures = {run: {name: describe(one) for name, one in of.items()} for run, of in runs.items()}
    rows = _by_sequence(scores)
    for name, of in rows.items():
        parts = [one["followed"] for one in sequences if name in (one["name"], COMBINED)]
        for run, row in of.items():
            of[run] = {**row, "handed_on": sum(handovers(part[run]) for part in parts)}
    return template.render(
        scores={name: of for name, of in rows.items() if name != COMBINED or len(sequences) > 1},
        settings={
            run: dict.fromkeys(one.results.settings for one in of.values())
            for run, of in runs.items()
        },
        figures=_by_sequence(figures),
        sequences=sequences,
        has_rivals=len(runs) > 1,
        short_track=SHORT_TRACK,
    )


def _by_sequence(table: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    turned = defaultdict[str, dict[str, Any]](dict)
    for run, rows in table.items():
        for sequence, row in rows.items():
            turned[sequence][run] = row
    return dict(turned)


def _sequence(
    name: str, runs: dict[str, Aligned], recording: Path | None, selection: Selection
) -> dict[str, Any]:
    followed = {label: follow(run) for label, run in runs.items()}
    truth = next(iter(runs.values())).truth
    switches = {label: worst_switches(of, MAX_SWITCHES) for label, of in followed.items()}
    wanted = defaultdict[int, list[tuple[str, int, Sighting]]](list)
    for label in runs:
        for identity, before, after in switches[label]:
            wanted[before.frame].append((label, identity, before))
            wanted[after.frame].append((label, identity, after))
    pictures, no_pictures = {}, "" if recording else "give --source with the recording"
    try:
        if truth and recording and wanted:
            for frame, image in images_of(recording, truth, wanted, selection):
                for label, identity, sighting in wanted[frame]:
                    pictures[label, identity, frame] = picture(image, sighting, runs[label])
    except InputError as error:
        no_pictures = str(error)
    # Tracks are no identities that runs share, so with no ground truth each has its own timeline.
    groups = [followed] if truth else [{label: of} for label, of in followed.items()]
    return {
        "name": name,
        "truth": truth,
        "runs": runs,
        "last_frame": max(run.frames[-1] if run.frames else 1 for run in runs.values()),
        "timelines": [_timeline(group) for group in groups],
        "switches": switches,
        "followed": followed,
        "pictures": pictures,
        "no_pictures": no_pictures,
        "charts": {label: _charts(run) for label, run in runs.items()},
    }


def _timeline(followed: dict[str, dict[int, Life]]) -> dict[str, Any]:
    """Identities with the most switches first, and then the longest."""
    weights = defaultdict[int, tuple[int, int]](lambda: (0, 0))
    for identity, life in (pair for of in followed.values() for pair in of.items()):
        weight = len(life.switches), life.frames_by_track.total()
        weights[identity] = max(weights[identity], weight)
    shown = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_IDENTITIES]
    return {"runs": list(followed), "identities": shown, "left_out": len(weights) - len(shown)}


def _charts(run: Aligned) -> dict[str, Any]:
    starts, lengths = lives(run)
    doublings = np.bincount(np.log2(lengths).astype(int), minlength=1).tolist()
    size = max(-(-(run.frames.stop - run.frames.start) // _BIRTH_BINS), 1)
    edges = range(run.frames.start, run.frames.stop, size)
    births = np.bincount((starts[starts > edges.start] - edges.start) // size, minlength=len(edges))
    return {
        "lengths": [(2**power, count) for power, count in enumerate(doublings)],
        "births": list(zip(edges, births.tolist(), strict=True)),
        "birth_bin": size,
        "classes": Counter(filter(None, run.results.class_names.values())).most_common(),
    }
