import pytest
import trackeval

from hat_tracker_ros.cli.main import main
from hat_tracker_ros.evaluation.metrics import evaluate
from hat_tracker_ros.offline.motchallenge import Sequence, read_rows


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
    ours = evaluate({"run": run})["run"]
    expected = 100 * trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()
    assert ours["HOTA"] == pytest.approx(expected, abs=0.01)
    assert ours["IDSW"] == trackeval.metrics.CLEAR().eval_sequence(data)["IDSW"]
