import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.errors import FrameError
from hat_tracker_ros.stream.timeline import Timeline


def times(*stamps):
    """Of frames that arrive a second apart; None for a dropped one."""
    timeline, result = Timeline(), [None] * len(stamps)
    for arrival, stamp in enumerate(stamps):
        with contextlib.suppress(FrameError):
            result[arrival] = timeline.advance(stamp, arrival)
    return result


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        pytest.param([0, 0.25, 60], [0, 0.25, 60], id="normal"),
        pytest.param([5, 6, 5.5, 7], [5, 6, None, 7], id="late"),
        pytest.param([5, 5, 5.5], [5, 5, 5.5], id="repeated"),
        pytest.param([5, 5, 5, 5, 5.5, 6], [5, 5, 6, 7, 7, 7.5], id="stuck"),
        pytest.param([0, 0, 0], [0, 1, 2], id="all zero"),
        pytest.param([50, 10, 11], [50, 10, 11], id="a looping bag"),
        pytest.param([5, 1e9, 1e9 + 0.5], [5, 6, 6.5], id="the clock jumps"),
        pytest.param([5, 1e9, 5.25, 5.5], [5, 6, 7, 7.25], id="one corrupt stamp"),
        pytest.param(
            [6, 5.125, 5.25, 5.5, 5.75], [6, None, None, 9, 9.25], id="one a little ahead"
        ),
    ],
)
def test_stamps_become_times(stamps, expected):
    assert times(*stamps) == expected


@given(st.lists(st.sampled_from([0, 0, 0.1, 0.1, 0.1, -0.3, 5, 1e8]), max_size=30))
def test_time_goes_back_only_with_a_rewind(steps):
    assert (np.diff([time for time in times(*100 + np.cumsum(steps)) if time]) >= 0).all()
