"""A bag through the command and through the real node."""

import numpy as np
import pytest
from hat_tracker_ros.msg import TrackArray
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from visualization_msgs.msg import MarkerArray

from bag_helpers import LAG, START, STEP, boxes, run, write_file
from depth_scenes import Figure, depth_fields, info_fields, render
from hat_tracker_ros.offline.bags.definitions import CAMERA_INFO, IMAGE, builder, make_header
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.writer import image_message
from local_ros import CAMERA_TOPIC, DEPTH_TOPIC, DETECTIONS_TOPIC, INFO_TOPIC, running_node
from vision_msgs.msg import Detection2DArray, Detection3DArray

pytestmark = pytest.mark.slow
IMAGES = f"{CAMERA_TOPIC}/compressed"
INPUTS = {
    INFO_TOPIC: CameraInfo,
    DEPTH_TOPIC: Image,
    IMAGES: CompressedImage,
    DETECTIONS_TOPIC: Detection2DArray,
}
OUTPUTS = {
    "tracks": Detection2DArray,
    "track_states": TrackArray,
    "tracks_3d": Detection3DArray,
    "markers": MarkerArray,
}


def recording(frames):
    messages = []
    for place, index in enumerate([0, 1, 2, 5, 4, 6, 7, 10, 11, 12]):  # 4 is late
        stamp, time = START + index * STEP, START + LAG + place * STEP
        header = make_header(stamp, "eye")
        depth = depth_fields(render([Figure(0, 4 - index / 10)]))
        depth["data"] = np.frombuffer(depth["data"], np.uint8)
        found = boxes(stamp, 100 + 3 * index, (400 - 5 * index, "", "yak"), score=70.0)
        messages += [
            (
                INFO_TOPIC,
                time,
                builder(CAMERA_INFO)(header=header, **info_fields() | {"d": np.zeros(5)}),
            ),
            (IMAGES, time + 2, image_message(header, frames[index], "jpeg")),
            (DETECTIONS_TOPIC, time + 3, found),
        ]
        if index != 4:
            messages.append((DEPTH_TOPIC, time + 1, builder(IMAGE)(header=header, **depth)))
    return sorted(messages, key=lambda message: message[1])


@pytest.mark.parametrize(
    "inputs", [[], ["detections"], ["depth"], ["detections", "depth"]], ids=str
)
def test_a_bag_gives_the_messages_of_a_node_that_queues_its_frames(
    inputs, frames, yolox, osnet, tmp_path
):
    bag, out = write_file(tmp_path / "in.mcap", recording(frames)), tmp_path / "r.db3"
    settings = [f"detector.model={yolox}", f"embedder.model={osnet}"]
    options = {"detections": "--detections", "depth": f"--depth-topic={DEPTH_TOPIC}"}
    arguments = [*(f"--set={one}" for one in settings), *map(options.get, inputs)]
    assert run("track", bag, *arguments, "--out", out) == 0
    names = list(OUTPUTS)[: 4 if "depth" in inputs else 2]
    written = {
        name: [
            deserialize_message(bytes(record.data), OUTPUTS[name])
            for record in Bag(out).records({f"/hat_tracker/{name}"})
        ]
        for name in names
    }

    settings += ["node.compressed=true", "node.queue_size=300"]
    with running_node(settings, ["image", *inputs]) as rig:
        heard = {name: rig.listen(OUTPUTS[name], name) for name in names}
        # Depth goes first, so that the states have it, as they do in a bag.
        topics = [INFO_TOPIC, DEPTH_TOPIC] * ("depth" in inputs) + [IMAGES]
        topics += [DETECTIONS_TOPIC] * ("detections" in inputs)
        publishers = {topic: rig.publisher(INPUTS[topic], topic) for topic in topics}
        for topic, publisher in publishers.items():
            for record in Bag(bag).records({topic}):  # all at once, far faster than it can track
                publisher.publish(bytes(record.data))
            rig.values()  # by now the node has taken them
        rig.wait_until(lambda: all(len(heard[name]) == 9 for name in names))
        assert heard == written
    assert all(len(written[name][-1].detections) >= 2 for name in names[::2])
