"""A bag through the command and through the real node."""

import numpy as np
from hat_tracker_ros.msg import TrackArray
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CompressedImage

from bag_helpers import LAG, START, STEP, TRACKS, run, write_file
from hat_tracker_ros.offline.bags.definitions import make_header
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.writer import image_message
from local_ros import CAMERA_TOPIC, running_node
from vision_msgs.msg import Detection2DArray


def test_a_bag_gives_the_messages_of_a_node_that_queues_its_frames(frames, yolox, osnet, tmp_path):
    topic, order = f"{CAMERA_TOPIC}/compressed", [0, 1, 2, 5, 4, 6, 7, 10, 11, 12]  # 4 is late
    images = (image_message(make_header(START + n * STEP, "eye"), frames[n], "jpeg") for n in order)
    times = START + LAG + STEP * np.arange(len(order))
    bag = write_file(tmp_path / "in.mcap", zip([topic] * 10, times.tolist(), images, strict=True))
    settings = [f"detector.model={yolox}", f"embedder.model={osnet}"]
    assert (
        run("track", bag, *(f"--set={one}" for one in settings), "--out", tmp_path / "r.db3") == 0
    )

    def written(name, kind):
        records = Bag(tmp_path / "r.db3").records({name})
        return [deserialize_message(bytes(record.data), kind) for record in records]

    with running_node([*settings, "node.compressed=true", "node.queue_size=300"]) as rig:
        camera = rig.publisher(CompressedImage, topic)
        for record in Bag(bag).records({topic}):  # all at once, far faster than it can track
            camera.publish(bytes(record.data))
        rig.wait_until(lambda: len(rig.tracks) == len(rig.states) == 9)
    assert written(TRACKS, Detection2DArray) == rig.tracks
    assert written("/hat_tracker/track_states", TrackArray) == rig.states
    assert len(rig.tracks[-1].detections) >= 3
