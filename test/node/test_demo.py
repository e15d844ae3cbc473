import subprocess
import sys

import pytest

from hat_tracker_ros.offline.video import Video

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")
pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("default_pipeline")
def test_the_demo_leaves_a_video_and_a_summary(root, footage, tmp_path):
    script = root / "scripts" / "support" / "demo.py"
    tmp_path /= "not-there-yet"
    subprocess.run([sys.executable, script, footage, "--seconds=2", "--out", tmp_path], check=True)
    summary = (tmp_path / "summary.txt").read_text()
    assert "20 frames of vtest.avi" in summary and "person" in summary
    assert "Answered  20 of them, 20 with boxes" in summary
    assert Video(tmp_path / "tracks.mp4").length == 20
