"""Which of a run's classes are scored: those that were labelled."""

from collections import Counter
from dataclasses import replace

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.evaluation.alignment import Aligned
from hat_tracker_ros.evaluation.overlaps import MIN_OVERLAP, find_overlaps
from hat_tracker_ros.offline.remarks import some_of
from hat_tracker_ros.vision.class_names import is_wanted

MIN_LABELLED = 0.2  # the share of a class's boxes that lie on labels, if it was labelled
NO_CLASSES = (
    "no classes, so every track is scored; if some are of classes without labels, track with "
    "--set detector.classes=[...], or write a bag"
)


def with_labelled_classes(run: Aligned, chosen: list[str]) -> Aligned:
    """`chosen` are the user's, if any."""
    names = run.results.class_names
    found = Counter(names.get(key, "") for key in run.rows.ids.tolist())
    if not any(found):
        if chosen and found:
            raise InputError(f"--classes does not apply: {run.results} has no classes")
        return run
    if chosen:
        kept, reason = {name for name in found if is_wanted(name, chosen)}, "not in --classes"
    elif run.truth:
        kept, reason = _labelled(run, found)
    else:
        return run
    left_out = [f"{name} ({count})" for name, count in found.most_common() if name not in kept]
    if not left_out:
        return run
    is_kept = np.array([names.get(key, "") in kept for key in run.rows.ids.tolist()])
    note = f"has boxes that are not scored, of classes {reason}: {some_of(left_out)}"
    return replace(run, rows=run.rows[is_kept], notes=[*run.notes, note])


def _labelled(run: Aligned, found: Counter[str]) -> tuple[set[str], str]:
    """By name. Where the labels have no names, or others, by where each class's boxes lie."""
    assert run.truth
    identities = np.unique(run.truth.rows.scored_labels().ids).tolist()
    labelled = list({run.truth.class_names.get(key, "") for key in identities})
    kept = {name for name in found if name and is_wanted(name, labelled)}
    if all(is_wanted(name, list(kept)) for name in labelled):
        return kept, "that the labels do not have"
    overlaps, names = find_overlaps(run.rows, run.truth.rows, run.frames), run.results.class_names
    on_labels = np.unique(overlaps.result_rows[overlaps.ious >= MIN_OVERLAP])
    hits, boxes = (
        Counter(names.get(key, "") for key in ids.tolist())
        for ids in (overlaps.results.ids[on_labels], overlaps.results.ids)
    )
    if not hits:
        return set(found), ""
    kept |= {name for name in hits if hits[name] >= MIN_LABELLED * boxes[name]}
    reason = "that seldom lie on labels (these have no classes, or others; --classes overrides)"
    return kept | {hits.most_common(1)[0][0]}, reason
