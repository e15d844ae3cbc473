"""The constants that weigh appearance against motion. benchmarks/fit_fusion.py fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fusion:
    raw_weight: float = 0.62  # of the raw cosine's log odds
    hat_weight: float = 1.09  # of HAT's
    border: float = 0.55  # where the odds are even, from "itself" (0) to "the others" (1)
    drift: float = 0.04  # how far that moves for a track not seen for long
    lone_border: float = 2.02  # the same in deviations of "itself", until others have been seen
    odds_per_track: float = 0.98  # the most log odds that HAT gives, for each track that it knows
    hidden_share: float = 1.43  # of a crop, at which it says nothing
    min_clarity: float = 0.67  # of a crop that enters the history
    link_weight: float = 0.88  # of appearance in matching, beside the link scorer's log odds
    distance_odds: float = 3.41  # the most that being far from a lost track counts against it
    return_odds: float = 2.34  # give a newcomer a lost ID
    stranger_odds: float = -1.46  # give it a new ID without waiting
    exchange_odds: float = 5.94  # make two tracks exchange IDs
    patience: float = 0.69  # seconds that a newcomer may wait for a clear view
