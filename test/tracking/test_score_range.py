import numpy as np
import pytest

from hat_tracker_ros.tracking.score_scale import ScoreRange


@pytest.mark.parametrize(
    ("scores", "start_tracks"),
    [
        ([0.95, 0.7, 0.3], [True, True, False]),
        ([95, 70, 30], [True, True, False]),
        ([0.3, 0.25, 0.05] * 5, [True, True, False] * 5),
        ([0.3], [False]),
        ([0.02] * 500, [False] * 500),
        ([4, 2, -3], [True, True, False]),
        ([0, 0], [True, True]),
        ([-1, -1], [True, True]),
        ([1, 1], [True, True]),
        ([0.9, np.nan], [True, False]),
    ],
)
def test_good_boxes_start_tracks_on_any_scale(scores, start_tracks):
    scores = np.array(scores, float)
    assert (ScoreRange().scale(scores).to_common(scores) >= 0.6).tolist() == start_tracks


def test_neither_an_empty_scene_nor_one_wild_score_moves_the_scale():
    scores = ScoreRange()
    for frame in [[0.95]] * 20 + [[5000]] + [[0.2], []] * 500:
        assert scores.scale(np.array(frame)).to_own(0.6) == pytest.approx(0.6)


def test_a_given_top_score_is_kept():
    assert ScoreRange().scale(np.array([20.0]), top_score=100).to_own(0.6) == 60
