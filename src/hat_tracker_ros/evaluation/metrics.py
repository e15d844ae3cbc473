"""HOTA, MOTA and IDF1. Tests hold them equal to those of the `trackeval` package.

That keeps tables of all identities by all tracks, which take gigabytes for a long recording.
Here only the pairs that overlap are kept.
"""

from collections.abc import Collection, Mapping

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from hat_tracker_ros.evaluation.overlaps import Overlaps, clear_matches, find_overlaps
from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking.boxes import Array

COMBINED = "COMBINED"
_THRESHOLDS = np.arange(0.05, 0.99, 0.05) - np.finfo(float).eps  # HOTA is the mean over these

Counts = dict[str, Array | int]  # they add up over sequences


def evaluate(runs: Mapping[str, tuple[Rows, Rows, Collection[int]]]) -> dict[str, dict[str, float]]:
    """Score each name's (results, labels, frame numbers), and all of them as `COMBINED`."""
    counts = {name: _count(find_overlaps(*run)) for name, run in runs.items()}
    each = list(counts.values())
    counts[COMBINED] = {key: sum(one[key] for one in each) for key in each[0]}
    return {name: _scores(one) for name, one in counts.items()}


def _scores(counts: Counts) -> dict[str, float]:
    labels, results, hits = counts["labels"], counts["results"], counts["hota_hits"]
    detection = hits / np.maximum(labels + results - hits, 1)
    association = counts["association"] / np.maximum(hits, 1)
    shares = {
        "HOTA": np.sqrt(detection * association),
        "DetA": detection,
        "AssA": association,
        "IDF1": 2 * counts["identity_hits"] / np.maximum(labels + results, 1),
        "MOTA": (2 * counts["clear_hits"] - results - counts["switches"]) / np.maximum(labels, 1),
    }
    percentages = {name: 100 * float(np.mean(share)) for name, share in shares.items()}
    return percentages | {"IDSW": int(counts["switches"])}


def _count(overlaps: Overlaps) -> Counts:
    labels, results, label_rows, result_rows, ious, spans = overlaps
    (_, identities, identity_lengths), (_, tracks, track_lengths) = (
        np.unique(rows.ids, return_inverse=True, return_counts=True) for rows in (labels, results)
    )
    identities, tracks, width = identities[label_rows], tracks[result_rows], len(results) + 1
    # A link is an identity and a track that overlap in some frame.
    keys, links = np.unique(identities * width + tracks, return_inverse=True)
    link_identities, link_tracks = np.divmod(keys, width)
    lengths = identity_lengths[link_identities] + track_lengths[link_tracks]

    rivals = np.bincount(label_rows, ious)[label_rows] + np.bincount(result_rows, ious)[result_rows]
    shared = np.bincount(links, ious / (rivals - ious))
    gains = (shared / (lengths - shared))[links] * ious
    matched = np.concatenate([links[:0], *(overlaps.best_pairs(one, gains[one]) for one in spans)])
    hits, association = np.zeros((2, len(_THRESHOLDS)))
    for index, threshold in enumerate(_THRESHOLDS):
        shared = np.bincount(links[matched[ious[matched] >= threshold]], minlength=len(keys))
        hits[index], association[index] = shared.sum(), (shared**2 / (lengths - shared)).sum()

    clear = clear_matches(overlaps)
    clear = clear[np.argsort(identities[clear], kind="stable")]
    switches = (np.diff(identities[clear]) == 0) & (np.diff(tracks[clear]) != 0)
    shared = np.bincount(links[ious >= 0.5], minlength=len(keys))
    return {
        "labels": len(labels),
        "results": len(results),
        "hota_hits": hits,
        "association": association,
        "clear_hits": len(clear),
        "switches": int(switches.sum()),
        "identity_hits": _best_total(link_identities, link_tracks, shared),
    }


def _best_total(rows: Array, columns: Array, gains: Array) -> int:
    """The gain of the best one-to-one matching."""
    if not gains.any():
        return 0
    # The solver matches every row, so each gets a column of its own too.
    table = sparse.csr_matrix((gains + 1.0, (rows, columns)))
    table = sparse.hstack([table, sparse.identity(table.shape[0])], format="csr")
    chosen = min_weight_full_bipartite_matching(table, maximize=True)
    return int(table[chosen].sum() - table.shape[0])
