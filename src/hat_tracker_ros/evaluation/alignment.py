"""Results on the frames of their ground truth: by number between texts, else by stamp."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.offline.annotations import Annotations
from hat_tracker_ros.offline.frames import FIRST_STAMP, Selection
from hat_tracker_ros.offline.motchallenge import Rows, second_half_start
from hat_tracker_ros.offline.recordings import is_bag
from hat_tracker_ros.offline.sources import open_source
from hat_tracker_ros.stream.pairing import TOLERANCE
from hat_tracker_ros.tracking.boxes import Array

NO_MATCH = -1
MAX_FRAMES = 10_000_000


@dataclass(frozen=True)
class Aligned:
    """One run on one sequence."""

    results: Annotations
    truth: Annotations | None
    rows: Rows  # of the results, with the truth's frame numbers
    frames: range  # those that count
    notes: list[str] = field(default_factory=list)


def align(
    results: Annotations, truth: Annotations | None, selection: Selection, source: Path | None
) -> Aligned:
    """`source` is the recording that was tracked, which tells the stamps of a text's frames."""
    last = int(results.rows.frames.max(initial=0))
    for text in filter(None, (results, truth)):
        if (number := text.rows.frames.max(initial=0)) > MAX_FRAMES:
            problem = f"{text} has frame {number}, over the limit of {MAX_FRAMES:,}"
            raise InputError(f"{problem}; its first column must count frames")
    if truth is None:
        frames = range(1, results.length + 1) if results.topic else selection.frame_numbers(last)
        return Aligned(results, None, results.rows, frames, _stride_hint(results.rows, frames))
    if truth.topic and (results.topic, results.path.resolve()) == (
        truth.topic,
        truth.path.resolve(),
    ):
        raise InputError(f"{truth} is both the results and the ground truth")
    length = truth.length or int(truth.rows.frames.max())
    if results.stamps is None and truth.stamps is None:
        length = truth.length or max(length, last)
        _check_length(results, length)
        frames = _frames(results, length, selection)
        return Aligned(results, truth, results.rows, frames, _hints(results.rows, frames))
    own, labelled = results.stamps, truth.stamps
    if own is None:
        own = frame_stamps(source or truth.path, selection)
        _check_length(results, len(own))
    if labelled is None:
        labelled = _stamps_of_labels(truth, length, results, selection, source)
    frames = _frames(results, len(labelled), selection)
    partners = match_stamps(labelled, own)
    if (partners == NO_MATCH).all():
        spans = " and ".join(f"{s.min() / 1e9:.3f} to {s.max() / 1e9:.3f}" for s in (own, labelled))
        raise InputError(f"{results} and {truth} share no stamp: theirs run from {spans} s")
    numbers = np.zeros(len(own) + 1, int)
    numbers[partners[partners != NO_MATCH] + 1] = np.flatnonzero(partners != NO_MATCH) + 1
    rows = replace(results.rows, frames=numbers[results.rows.frames])
    rows = rows[rows.frames > 0]
    notes = _hints(rows, frames)
    if absent := int((partners[np.array(frames) - 1] == NO_MATCH).sum()):
        notes.append(f"has no result for {absent} of {len(frames)} frames; they count as misses")
    if unlabelled := len(np.unique(results.rows.frames)) - len(np.unique(rows.frames)):
        notes.append(f"has tracks in {unlabelled} frames with no ground truth; they are not scored")
    return Aligned(results, truth, rows, frames, notes)


def match_stamps(wanted: Array, offered: Array) -> Array:
    """For each wanted stamp, the index of the nearest offered one, each used once at most.

    Equal stamps, as in a looping bag, are matched in their order.
    """
    partners = np.full(len(wanted), NO_MATCH)
    if not len(offered):
        return partners
    order, turn = np.argsort(offered, kind="stable"), np.argsort(wanted, kind="stable")
    offered, wanted = offered[order], wanted[turn]
    after = np.searchsorted(offered, wanted).clip(max=len(offered) - 1)
    before = (after - 1).clip(min=0)
    is_before = abs(offered[before] - wanted) < abs(offered[after] - wanted)
    first_of_equals = np.searchsorted(offered, offered[np.where(is_before, before, after)])
    repeats = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
    nearest = (first_of_equals + repeats).clip(max=len(offered) - 1)
    gaps = abs(offered[nearest] - wanted)
    close = np.argsort(gaps, kind="stable")[: (gaps <= TOLERANCE * 1e9).sum()]
    taken, first = np.unique(nearest[close], return_index=True)
    partners[turn[close[first]]] = order[taken]
    return partners


def frame_stamps(recording: Path, selection: Selection, images: bool = False) -> Array:
    """Each frame's stamp in nanoseconds, as a bag of its results has it.

    A bag's frames are those that were tracked or, with `images`, its camera's.
    """
    if is_bag(recording):
        from hat_tracker_ros.offline.bags import annotations, topics

        choose = topics.image_topic if images else topics.numbered_topic
        return annotations.read_stamps(recording, lambda bag: choose(bag, selection.image_topic))
    source = open_source(recording, Selection(images=False, frame_rate=selection.frame_rate))
    stamps = {frame.number: nanoseconds(frame.header) for frame in source.frames}
    return np.array([stamps.get(number + 1, -1) for number in range(max(stamps, default=0))])


def _stamps_of_labels(
    truth: Annotations, length: int, results: Annotations, selection: Selection, source: Path | None
) -> Array:
    if recording := source or results.recording:
        stamps = frame_stamps(recording, selection)
        _check_length(truth, len(stamps))
        return stamps
    assert results.stamps is not None
    if not math.isnan(truth.frame_rate):
        stamps = FIRST_STAMP + (np.arange(length) * 1e9 / truth.frame_rate).round().astype(np.int64)
        if (match_stamps(results.stamps, stamps) != NO_MATCH).all():
            return stamps
    if results.length == length:
        return results.stamps
    raise InputError(
        f"{truth} numbers {length} frames and {results} has {results.length} stamps; "
        "give --source with the recording that was tracked, to tell which is which"
    )


def _check_length(text: Annotations, length: int) -> None:
    if (last := text.rows.frames.max(initial=0)) > length:
        raise InputError(f"{text} has frame {last}, past the sequence's {length}")


def _frames(results: Annotations, length: int, selection: Selection) -> range:
    if not (frames := selection.frame_numbers(length)):
        raise InputError(f"{results}: the second half of {length} frames is empty")
    return frames


def _hints(rows: Rows, frames: range) -> list[str]:
    """At options of `track` that `eval` was not given."""
    half = second_half_start(frames.stop - 1)
    if frames.start < half <= rows.frames.min(initial=frames.stop) < frames.stop:
        hint = f"starts at frame {rows.frames.min()}: add --second-half?"
        return [hint, *_stride_hint(rows, range(half, frames.stop, frames.step))]
    return _stride_hint(rows, frames)


def _stride_hint(rows: Rows, frames: range) -> list[str]:
    spacing = np.gcd.reduce(rows.frames - frames.start)
    if len(np.unique(rows.frames)) > 10 and spacing > frames.step:
        return [f"has only every {spacing}th frame: add --stride {spacing}?"]
    return []
