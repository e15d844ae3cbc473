#!/usr/bin/env python3
"""Drive after the tracker's target, and stand still whenever the tracker is not sure.

It avoids no obstacles. The camera must look straight ahead.
"""

import signal

import rclpy
from geometry_msgs.msg import Twist
from hat_tracker_ros.msg import Target
from rclpy.node import Node

DISTANCE = 2.0  # metres to keep
MAX_SPEED, SPEED_GAIN, TURN_GAIN = 1.0, 1.5, 2.0
PATIENCE = 0.5  # seconds without a message, after which it stops


class Follower(Node):
    def __init__(self) -> None:
        super().__init__("follower")
        self.wheels = self.create_publisher(Twist, "cmd_vel", 10)
        self.watchdog = self.create_timer(PATIENCE, lambda: self.wheels.publish(Twist()))
        self.create_subscription(Target, "hat_tracker/target", self.steer, 1)

    def steer(self, target: Target) -> None:
        command = Twist()
        if target.state == Target.FOLLOWING and target.has_bearing:
            command.angular.z = TURN_GAIN * target.bearing
            if target.has_position:
                command.linear.x = min(max(SPEED_GAIN * (target.range - DISTANCE), 0.0), MAX_SPEED)
        self.wheels.publish(command)
        self.watchdog.reset()


if __name__ == "__main__":
    # With rclpy's own handler, the last message could no longer be sent.
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    follower = Follower()
    try:
        while True:
            rclpy.spin_once(follower, timeout_sec=0.1)
    except KeyboardInterrupt:
        follower.wheels.publish(Twist())
