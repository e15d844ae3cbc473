"""The constants that weigh appearance against motion. benchmarks/fit_fusion.py fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fusion:
    raw_weight: float = 0.4  # of the raw cosine's log odds
    hat_weight: float = 1.0  # of HAT's
    border: float = 0.58  # where the odds are even, from "itself" (0) to "the others" (1)
    drift: float = 0.1  # how far that moves for a track not seen for long
    lone_border: float = 1.6  # the same in deviations of "itself", until others have been seen
    odds_per_track: float = 1.0  # the most log odds that HAT gives, for each track that it knows
    hidden_share: float = 1.2  # of a crop, at which it says nothing
    least_clarity: float = 0.8  # of a crop that enters the history
    link_weight: float = 1.0  # of appearance in matching, beside the link scorer's log odds
    distance_odds: float = 3.0  # the most that being far from a lost track counts against it
    return_odds: float = 1.5  # give a newcomer a lost ID
    stranger_odds: float = -2.0  # give it a new ID without waiting
    exchange_odds: float = 5.0  # make two tracks exchange IDs
    patience: float = 0.6  # seconds that a newcomer may wait for a clear view
