"""Image conversion beside the real cv_bridge, which runs in the system's Python."""

import pickle
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from hat_tracker_ros.messages.images import ENCODINGS, image_to_bgr

SCRIPT = """
import pickle, sys
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
bridge, results = CvBridge(), {}
for fields in pickle.load(sys.stdin.buffer):
    bgr = bridge.imgmsg_to_cv2(Image(**fields), "bgr8")
    packed = bridge.cv2_to_compressed_imgmsg(bgr, "png")
    results[fields["encoding"]] = (bgr.tobytes(), packed.format, bytes(packed.data))
pickle.dump(results, sys.stdout.buffer)
"""
# cv_bridge converts no others to colour.
SHARED = [
    name for name in ENCODINGS if name[:3] in ("bgr", "rgb", "mon", "bay") or name == "yuv422"
]


def system_python(code, given=b""):
    return subprocess.run(
        ["/usr/bin/env", "-i", "python3", "-c", code], input=given, capture_output=True
    )


def test_every_shared_encoding_gives_cv_bridges_pixels():
    if system_python("import cv_bridge, sensor_msgs.msg").returncode:
        pytest.skip("needs Debian's python3-cv-bridge and python3-sensor-msgs")
    random, messages = np.random.default_rng(0), []
    for name in SHARED:
        step = 16 * ENCODINGS[name].channels * ENCODINGS[name].bytes_per_channel
        shape = {"height": 12, "width": 16, "step": step, "is_bigendian": 0}
        messages.append({"encoding": name, "data": random.bytes(12 * step), **shape})
    result = system_python(SCRIPT, pickle.dumps(messages))
    assert result.returncode == 0, result.stderr.decode()
    for fields in messages:
        pixels, description, data = pickle.loads(result.stdout)[fields["encoding"]]
        expected = np.frombuffer(pixels, np.uint8).reshape(12, 16, 3).astype(int)
        difference = np.abs(image_to_bgr(SimpleNamespace(**fields)) - expected).max()
        assert difference <= 2 * fields["encoding"].endswith("16"), fields["encoding"]
        assert np.array_equal(
            image_to_bgr(SimpleNamespace(format=description, data=data)), expected
        )
