"""A small simulated room, and a robot in it whose camera feeds the real node."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from geometry_msgs.msg import TransformStamped
from sensor_msgs.msg import CameraInfo

from depth_scenes import CAMERA_HEIGHT, FOCAL, PERSON, SIZE, SLAB, Figure
from hat_tracker_ros.vision.sample import sample_scene
from local_ros import (
    DETECTIONS_TOPIC,
    INFO_TOPIC,
    detections_message,
    header,
    image_message,
    info_message,
)
from vision_msgs.msg import Detection2DArray

SKIN, GREY = (120, 150, 200), (110, 110, 110)
RED, GREEN = ((40, 40, 190), (70, 40, 20)), ((60, 170, 50), (190, 200, 205))  # tops and trousers
WALLS = sample_scene(2880, SIZE[1], 0)[0]


class Thing(NamedTuple):
    x: float
    y: float
    clothes: tuple | None = None  # None is a pillar


def view(things, x=0.0, y=0.0, yaw=0.0):
    """The image from there, and the boxes of the people who are mostly in sight."""
    image = np.roll(WALLS, round(yaw * FOCAL), axis=1)[:, : SIZE[0]].copy()
    owners, figures = np.full(SIZE[::-1], -1), []
    for thing in things:
        offset = complex(thing.x - x, thing.y - y) * complex(math.cos(yaw), -math.sin(yaw))
        shape = {} if thing.clothes else {"width": 0.45, "height": 3.0, "parts": SLAB}
        figures += [(Figure(-offset.imag, offset.real, **shape), thing)] * (offset.real > 0.3)
    figures.sort(key=lambda pair: -pair[0].z)
    for index, (figure, thing) in enumerate(figures):
        colours = (
            [SKIN, *[thing.clothes[0]] * 3, *[thing.clothes[1]] * 2] if thing.clothes else [GREY]
        )
        for part, colour in zip(figure.parts, colours, strict=True):
            corners = figure.box[[0, 1, 0, 1]] + np.tile(figure.box[2:] - figure.box[:2], 2) * part
            left, top, right, bottom = corners.clip(0, SIZE * 2).round().astype(int)
            image[top:bottom, left:right], owners[top:bottom, left:right] = colour, index
    body = sum((right - left) * (bottom - top) for left, top, right, bottom in PERSON)
    boxes = [
        figure.box.clip(0, SIZE * 2)
        for index, (figure, thing) in enumerate(figures)
        if thing.clothes
        and (owners == index).sum() > 0.5 * body * np.prod(figure.box[2:] - figure.box[:2])
    ]
    return cv2.blur(image, (3, 3)), boxes


class Robot:
    """It has a camera with its calibration, a detector and odometry."""

    def __init__(self, rig, tf2_ros):
        self.rig, self.stamp, self.pose = rig, 1.0, np.zeros(3)
        self.tf = tf2_ros.TransformBroadcaster(rig.node)
        rig.start_camera()
        self._detector = rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        rig.publisher(CameraInfo, INFO_TOPIC).publish(info_message())

    def look(self, *things, has_odometry=True):
        self.stamp += 0.1
        (x, y, yaw), (image, boxes) = self.pose.tolist(), view(things, *self.pose)
        pose = TransformStamped(header=header(self.stamp), child_frame_id="camera")  # a body frame
        pose.header.frame_id, turn, shift = (
            "odom",
            pose.transform.rotation,
            pose.transform.translation,
        )
        turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
        shift.x, shift.y, shift.z = x, y, CAMERA_HEIGHT
        if has_odometry:
            self.tf.sendTransform(pose)
        self._detector.publish(
            detections_message([(box, "person", 0.9) for box in boxes], self.stamp)
        )
        self.rig.ask(image_message(image, self.stamp))

    def drive(self, command):
        yaw = self.pose[2]
        self.pose += (
            0.1 * np.r_[command.linear.x * np.array([np.cos(yaw), np.sin(yaw)]), command.angular.z]
        )
