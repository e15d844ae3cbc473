#!/usr/bin/env python3
"""Count the people who cross a vertical line of the image, and publish the total.

python3 line_counter.py --ros-args -p x:=320.0
"""

from contextlib import suppress

import rclpy
from hat_tracker_ros.msg import Track, TrackArray
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import UInt32

MARGIN = 0.05  # of a box's height: how far past the line it must be, so that wavering is ignored
MAX_UNSEEN = 2.0  # seconds; whoever comes back later may have gone round


class LineCounter(Node):
    def __init__(self) -> None:
        super().__init__("line_counter")
        self.x = self.declare_parameter("x", 320.0).value
        self.sides: dict[int, bool] = {}  # by ID: whether it was last on the right
        self.crossings = 0
        self.total = self.create_publisher(UInt32, "crossings", 10)
        self.create_subscription(TrackArray, "hat_tracker/track_states", self.count, 100)

    def count(self, message: TrackArray) -> None:
        for track in message.tracks:
            offset = track.box.center.position.x - self.x
            if track.state == Track.ENDED or track.time_since_seen > MAX_UNSEEN:
                self.sides.pop(track.id, None)
            elif track.state == Track.TRACKED and abs(offset) > MARGIN * track.box.size_y:
                self.crossings += self.sides.get(track.id, offset > 0) != (offset > 0)
                self.sides[track.id] = offset > 0
        self.total.publish(UInt32(data=self.crossings))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(LineCounter())
