import numpy as np
import pytest
import trackeval
from hypothesis import given
from hypothesis import strategies as st

from hat_tracker_ros.cli.main import main
from hat_tracker_ros.evaluation.metrics import evaluate
from hat_tracker_ros.offline.motchallenge import Rows, Sequence, read_rows
from hat_tracker_ros.tracking.boxes import iou


def test_scores_equal_trackevals_own_mot17_reader(shared, tmp_path):
    sequence = Sequence.open(shared / "data" / "mot17" / "MOT17-02")
    results = tmp_path / "ours" / "data" / "MOT17-02.txt"
    main(["track", str(sequence.folder), "--detections", "--no-images", "--out", str(results)])
    dataset = trackeval.datasets.MotChallenge2DBox(
        {
            "GT_FOLDER": str(sequence.folder.parent),
            "TRACKERS_FOLDER": str(tmp_path),
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": {sequence.name: sequence.length},
        }
    )
    raw = dataset.get_raw_seq_data("ours", sequence.name)
    data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
    run = (read_rows(results), sequence.labels(), range(1, sequence.length + 1))
    assert evaluate({"run": run})["run"] == pytest.approx(by_trackeval([data]), abs=1e-6)


def by_trackeval(sequences):
    scores, quiet, metrics = {}, {"PRINT_CONFIG": False}, trackeval.metrics
    for metric in (metrics.HOTA(), metrics.CLEAR(quiet), metrics.Identity(quiet)):
        scores |= metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, sequences))))
    shares = ("HOTA", "DetA", "AssA", "IDF1", "MOTA")
    return {name: 100 * np.mean(scores[name]) for name in shares} | {"IDSW": scores["IDSW"]}


def huddle(random, frames):
    """Four IDs that come and go, so near each other that most pairs overlap."""
    numbers, ids = np.nonzero(random.random((len(frames), 4)) < random.uniform(0.1, 0.9))
    corners, ones = random.normal(0, 5, (len(ids), 2)) + 6 * ids[:, None], np.ones(len(ids), int)
    return Rows(numbers + 1, ids, np.hstack([corners, corners + 40]), ones, ones)


def as_trackeval_takes_it(results, labels, frames):
    sides = {"gt": labels.by_frame(), "tracker": results.by_frame()}
    overlaps = [iou(*(side[number].boxes for side in sides.values())) for number in frames]
    data = {"num_timesteps": len(frames), "similarity_scores": overlaps}
    for name, side in sides.items():
        ids = data[f"{name}_ids"] = [side[number].ids for number in frames]
        data |= {f"num_{name}_ids": 4, f"num_{name}_dets": sum(map(len, ids))}
    return data


@given(seed=st.integers(0, 10**6), length=st.integers(1, 25), stride=st.integers(1, 3))
def test_scores_equal_trackevals_on_any_sequences(seed, length, stride):
    random, frames = np.random.default_rng(seed), range(1, length + 1)
    runs = {
        name: (huddle(random, frames), huddle(random, frames), frames[::stride]) for name in "ab"
    }
    expected = by_trackeval([as_trackeval_takes_it(*run) for run in runs.values()])
    assert evaluate(runs)["COMBINED"] == pytest.approx(expected, abs=1e-6)
