"""Results as the node's topics in a bag."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hat_tracker_ros.messages.markers import Markers
from hat_tracker_ros.messages.tracks import TrackMessages
from hat_tracker_ros.offline.bags.definitions import Package, make_header
from hat_tracker_ros.offline.bags.writer import bag_writer, image_message
from hat_tracker_ros.offline.frames import Tracked, Write
from hat_tracker_ros.vision.drawing import Overlay

NODE = "/hat_tracker"


@contextmanager
def result_writer(path: Path, with_overlay: bool) -> Iterator[Write]:
    vision, own, geometry = map(Package, ("vision_msgs", "hat_tracker_ros", "geometry_msgs"))
    markers = Markers(
        Package("visualization_msgs"), geometry, Package("std_msgs"), Package("builtin_interfaces")
    )
    overlay = Overlay()
    with bag_writer(path) as bag:

        def write(tracked: Tracked) -> None:
            states, located = tracked.states, tracked.located
            assert states is not None
            stamp, frame_id, time = tracked.frame.in_a_bag()
            header = make_header(stamp, frame_id)
            messages = TrackMessages(vision, own, tracked.class_names, geometry)
            bag.add(f"{NODE}/tracks", time, messages.detection_array(header, tracked.tracks))
            bag.add(f"{NODE}/track_states", time, messages.track_array(header, states, located))
            if located and located.measured is not None:
                bag.add(f"{NODE}/tracks_3d", time, messages.detection_3d_array(located))
            if located:
                bag.add(f"{NODE}/markers", time, markers.draw(located, tracked.class_names))
            if with_overlay and (drawn := tracked.drawn(overlay)) is not None:
                bag.add(f"{NODE}/overlay/compressed", time, image_message(header, drawn, "jpeg"))

        yield write
