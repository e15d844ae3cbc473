"""The constants that weigh appearance against motion. benchmarks/fit_identity.py fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fusion:
    raw_weight: float = 0.55  # in matching: of the raw cosine's log odds
    hat_weight: float = 0.95  # of HAT's
    border: float = 0.75  # where the odds are even, from "itself" (0) to "the others" (1)
    odds_per_track: float = 0.98  # the most log odds that HAT gives, for each track that it knows
    # The log odds of a return are these times returns.FEATURES.
    return_weights: tuple[float, ...] = (-4.32, 0.5, 5.87, 5.63, -0.12, 0.5, -0.62, -0.5, -4.62)
    return_odds: float = 2.8  # give a young track a lost ID
    exchange_odds: float = 4.0  # give a settled track another ID
    # The log odds that a path is the target: these times TargetSearch.features.
    target_weights: tuple[float, ...] = (0.86, 2.97, 0.1, 0.65, 10.17, 1.34, 7.47, -2.42)
    # That a young track is somebody from another camera: these times Visitors.candidates.
    visitor_weights: tuple[float, ...] = (-4.27, -0.15, 7.21, 3.64, 2.14, -0.42, 0.03, 0.45)
    visitor_odds: float = 2.0
