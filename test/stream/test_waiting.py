import pytest

from hat_tracker_ros.stream.waiting import WaitPolicy


@pytest.mark.parametrize(
    ("gap", "lag", "every", "waits"),
    [
        pytest.param(1, 0.1, 1, True, id="slow camera"),
        pytest.param(0.033, 0.005, 1, True, id="quick detector"),
        pytest.param(0.033, 0.02, 1, False, id="a detector that only just keeps up"),
        pytest.param(0.033, 0.005, 3, False, id="a detector that skips images"),
        pytest.param(10, 2, 1, False, id="a very slow detector"),
    ],
)
def test_an_image_waits_only_for_a_detector_that_will_be_quick(gap, lag, every, waits):
    policy, answers = WaitPolicy(), []
    for index in range(20):
        answers.append(policy.should_wait(index * gap))
        if index % every == 0:
            policy.detected(index * gap, index * gap + lag)
    assert answers[0] and answers[2:] == [waits] * 18
