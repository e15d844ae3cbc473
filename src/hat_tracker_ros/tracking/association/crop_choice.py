"""Which of a frame's crops are worth embedding."""

import numpy as np

from hat_tracker_ros.tracking.association.protocol import Problem
from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.tracking.identity.crops import MIN_CLARITY
from hat_tracker_ros.tracking.identity.memory import Memory

# Of the link scorer's log odds: a pair is open above the first, unless another leads it by the
# second. A match is sure from the third.
POSSIBLE_ODDS, CLEAR_LEAD, SURE_ODDS = -5.0, 9.0, 2.0
MAX_WAIT = 0.5  # seconds overdue, at which a sample is as urgent as an unsure match


def choose_crops(problem: Problem, memory: Memory, clarity: Array, budget: int) -> Indices:
    """Newcomers and unsure matches go first, and then the samples longest overdue."""
    table, stamp = problem.table, problem.candidates.stamp
    tracks, is_unsure = _likeliest_tracks(problem)
    known, waited = np.flatnonzero(tracks >= 0), np.full(len(tracks), MAX_WAIT)
    waited[known] = memory.overdue(tracks[known], stamp - table.first_seen[tracks[known]], stamp)
    is_unsure[known] |= ~table.visible[tracks[known]]
    is_due = (waited >= 0) & (clarity >= MIN_CLARITY)
    wanted = np.flatnonzero(is_due | (is_unsure & (clarity > 0)))
    urgency = np.minimum(waited, MAX_WAIT) + MAX_WAIT * is_unsure
    return np.sort(wanted[np.argsort(-urgency[wanted], kind="stable")[:budget]])


def _likeliest_tracks(problem: Problem) -> tuple[Indices, Mask]:
    """For each candidate, its track's row or -1, and whether motion leaves that in doubt."""
    scene, count = problem.scene, len(problem.candidates)
    order = np.argsort(problem.output.link_logits)
    rows, columns = problem.followed[scene.pair_tracks[order]], scene.pair_detections[order]
    odds, tracks, best = (
        problem.output.link_logits[order],
        np.full(count, -1),
        np.full(count, -np.inf),
    )
    tracks[columns], best[columns] = rows, odds  # the last is the likeliest
    is_open = odds > np.maximum(POSSIBLE_ODDS, best[columns] - CLEAR_LEAD)
    rows, columns = rows[is_open], columns[is_open]
    is_unsure = best < SURE_ODDS
    is_unsure[columns[np.bincount(rows)[rows] + np.bincount(columns)[columns] > 2]] = True
    return np.where(best > 0, tracks, -1), is_unsure
