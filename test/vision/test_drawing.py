import numpy as np
import pytest

from hat_tracker_ros.vision.drawing import Overlay, track_colour


def coloured(picture, track_id):
    return (picture == track_colour(track_id)).all(axis=2)


def test_a_trail_follows_its_track_at_1_hz_and_vanishes_with_it():
    overlay, black = Overlay(), np.zeros((480, 640, 3), np.uint8)
    for second in range(5):
        box = np.array([[100.0 * second, 100, 100 * second + 40, 200]])
        picture = overlay.draw(black, second, [7], box, ["person"])
    assert np.flatnonzero(coloured(picture, 7)[200]).min() == pytest.approx(220, abs=3)
    assert not overlay.draw(black, 5, [], np.empty((0, 4)), []).any()


@pytest.mark.parametrize(("height", "width"), [(480, 640), (2160, 3840)])
def test_labels_scale_with_the_image_and_stay_inside_it(height, width):
    box = np.array([[width - 5, -1e6, 1e6, 3]])
    picture = Overlay().draw(np.zeros((height, width, 3), np.uint8), 0, [1], box, ["person"])
    assert 0.02 < coloured(picture, 1)[:, -width // 20 : -10].any(axis=1).mean() < 0.06
