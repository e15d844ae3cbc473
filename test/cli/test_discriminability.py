import json

import numpy as np
import pytest

from hat_tracker_ros.cli.main import main
from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.evaluation.discriminability import delta_1000, margins


def test_a_margin_is_own_similarity_less_the_best_other():
    frames = [
        (0.0, np.array([1, 2]), np.array([[1.0, 0], [0, 1]])),
        (0.1, np.array([1, 2, 3]), np.array([[0.8, 0.6], [0.8, 0.6], [1, 1]])),
        (9.0, np.array([1, 2]), np.eye(2)),  # all have been forgotten
    ]
    assert margins(frames, TrackerConfig())[0] == pytest.approx([0.2, -0.2])
    assert delta_1000(np.arange(3000.0)[::-1]) == 499.5


def test_hat_raises_the_score_of_the_default_embedder(shared, capsys):
    assert main(["discriminability", str(shared / "data/mot15/TUD-Stadtmitte"), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["TUD-Stadtmitte"]
    assert scores["boxes"] > 1000 and scores["delta_hat"] > 2 * scores["delta_raw"] > 0
