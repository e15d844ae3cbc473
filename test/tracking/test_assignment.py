import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from hat_tracker_ros.tracking.assignment import assign


@given(st.integers(0, 7), st.integers(0, 7), st.floats(-2, 1), st.integers(0, 999))
def test_finds_the_best_matching_of_positive_pairs(height, width, mean, seed):
    gain = np.random.default_rng(seed).normal(mean, 1, (height, width))
    rows, columns = assign(gain)
    best = gain.clip(0)[linear_sum_assignment(gain.clip(0), maximize=True)].sum()
    assert gain[rows, columns].sum() == pytest.approx(best)
    assert len(set(rows)) == len(set(columns)) == len(rows)
    assert (gain[rows, columns] > 0).all()
