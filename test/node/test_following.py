"""The target and what Nav2 takes, from a node with one ordinary camera; and the examples."""

import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
import yaml

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

from geometry_msgs.msg import Point, PointStamped, PoseStamped, Twist
from hat_tracker_ros.msg import Target
from hat_tracker_ros.srv import Follow
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header, UInt32
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence
from hat_tracker_ros.offline.sources import open_sequence
from local_ros import (
    DETECTIONS_TOPIC,
    detections_message,
    image_message,
    info_message,
    running_node,
)
from node_helpers import EVERY_FRAME
from room import GREEN, RED, Robot, Thing, view
from vision_msgs.msg import Detection2DArray

pytestmark = pytest.mark.slow
ON_THE_FLOOR = ["depth.target_frame=odom"], ["image", "detections"]


def xyz(point):
    return [point.x, point.y, point.z]


def points(cloud):
    assert [(field.name, field.offset) for field in cloud.fields] == [("x", 0), ("y", 4), ("z", 8)]
    return np.frombuffer(cloud.data, "<f4").reshape(cloud.width, 3)


@contextmanager
def example(root, name, *arguments):
    with subprocess.Popen([sys.executable, root / "examples" / name, *arguments]) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_choosing_a_target_and_what_is_published_of_it(tf2_ros, root):
    with running_node(*ON_THE_FLOOR) as rig:
        targets, poses = rig.listen(Target, "target"), rig.listen(PoseStamped, "target_pose")
        clouds, rings = (
            rig.listen(PointCloud2, name) for name in ("obstacles", "obstacles_clearing")
        )
        markers, overlays = rig.listen(MarkerArray, "markers"), rig.listen(Image, "overlay")
        robot, frames = Robot(rig, tf2_ros), tf2_ros.Buffer()
        tf2_ros.TransformListener(frames, rig.node)
        people = Thing(4, 1, RED), Thing(6, -1.5, GREEN)

        def until(condition, *things, **options):
            rig.wait_until(
                lambda: robot.look(*things, **options) or (targets and condition(targets[-1]))
            )
            return targets[-1]

        def follow(**request):
            reply = rig.call(Follow, "follow", **request)
            return reply.id if reply.success else reply.message

        assert "no frames are coming" in follow(nearest=True)
        assert until(lambda _: True).reason == "not_chosen"
        assert follow(nearest=True) == "no person is in view"
        until(lambda _: len(rig.tracks[-1].detections) == 2, *people, has_odometry=False)
        rig.says("no transform", feed=lambda: robot.look(*people, has_odometry=False))
        robot.look(*people, has_odometry=False)
        reply = rig.call(Follow, "follow", nearest=True)
        assert reply.success and "no pose" in reply.message and "no transform from" in reply.message
        assert "no track with the ID 77" in follow(id=77)
        assert "none of the 2 boxes" in follow(pixel=[5.0, 5.0])
        assert "one of id, pixel and nearest" in follow(id=1, nearest=True)
        assert "no camera 'rear'" in follow(nearest=True, camera="rear") and not poses

        target = until(lambda one: one.has_position and poses and clouds and rings, *people)
        assert (target.id, target.state, target.position_frame_id) == (
            reply.id,
            Target.FOLLOWING,
            "odom",
        )
        assert xyz(target.position) == pytest.approx([4, 1, 0.875], abs=0.1)
        assert (target.range, target.bearing) == pytest.approx(
            (17**0.5, np.arctan(1 / 4)), rel=0.03
        )
        pose = poses[-1]
        assert pose.header.frame_id == "odom" and pose.header.stamp in [
            one.header.stamp for one in targets
        ]
        assert 2 * np.arcsin(pose.pose.orientation.z) == pytest.approx(np.arctan(1 / 4), abs=0.02)
        rig.spin_for(0.5)
        place = frames.lookup_transform("odom", "followed_target", Time.from_msg(pose.header.stamp))
        assert xyz(place.transform.translation) == xyz(pose.pose.position)
        assert [one.action for one in markers[-1].markers if one.ns == "target"] == [Marker.ADD]
        assert min(overlays[-1].data[:30]) == 255  # the banner

        distances = np.linalg.norm(points(clouds[-1])[:, None, :2] - [(4, 1), (6, -1.5)], axis=2)
        assert (
            distances.min(axis=1) == pytest.approx(0.3, abs=0.12) and distances.min(0).max() < 0.4
        )
        layer = yaml.safe_load((root / "config/nav2.yaml").read_text())["local_costmap"]
        layer = layer["local_costmap"]["ros__parameters"]["people_layer"]
        for name, cloud in (("footprints", clouds[-1]), ("clearing", rings[-1])):
            source, heights = layer[name], points(cloud)[:, 2]
            assert rig.node.count_publishers(source["topic"]) == 1
            assert (
                source["min_obstacle_height"]
                < heights.min()
                <= heights.max()
                < source["max_obstacle_height"]
            )
        assert np.hypot(*points(rings[-1]).T[:2]).min() > layer["footprints"]["obstacle_max_range"]

        robot.look(*people)
        other = follow(pixel=[435.0, 240.0])
        assert (
            other not in (0, reply.id) and until(lambda one: one.id == other, *people).bearing < 0
        )
        click = PointStamped(header=Header(frame_id="odom"), point=Point(x=4.2, y=0.8))
        rig.publisher(PointStamped, "/hat_tracker/clicked_point").publish(click)
        until(lambda one: one.id == reply.id, *people)

        gone = until(lambda one: one.state == Target.SEARCHING, people[1])
        assert (gone.id, gone.box.size_x, gone.has_position, gone.has_bearing) == (
            reply.id,
            0,
            False,
            False,
        )
        until(
            lambda _: robot.stamp > Time.from_msg(gone.header.stamp).nanoseconds / 1e9 + 1,
            people[1],
        )
        assert Time.from_msg(poses[-1].header.stamp) < Time.from_msg(gone.header.stamp)
        rig.call(Trigger, "reset")
        rig.wait_until(lambda: targets[-1].reason == "reset" and not clouds[-1].width)
        assert targets[-1].state == Target.NONE and follow() == 0


def test_one_target_and_one_identity_in_two_cameras_without_metres():
    names = ["cameras.names=[a, b]", "cameras.share_ids=true", "node.inputs=both", *EVERY_FRAME]
    with running_node(names, remapped=[]) as rig:
        targets, stamps = rig.listen(Target, "target"), {"a": 1.0, "b": 900.0}
        heard = {name: rig.listen(Detection2DArray, f"{name}/tracks") for name in "ab"}
        inputs = {
            name: (
                rig.publisher(Image, f"/{name}/image"),
                rig.publisher(Detection2DArray, f"/{name}/detections"),
            )
            for name in "ab"
        }
        rig.publisher(CameraInfo, "/b/camera_info").publish(info_message())

        def play(count, **things):
            for name in "ab" * count:
                (image, boxes), before = view(things.get(name, [])), len(heard[name])
                stamps[name] += 0.1
                inputs[name][0].publish(image_message(image, stamps[name]))
                found = [(box, "person", 0.9) for box in boxes]
                inputs[name][1].publish(detections_message(found, stamps[name]))
                rig.wait_until(lambda name=name, before=before: len(heard[name]) > before)
            rig.spin_for(0.1)

        play(20, a=[Thing(4, 1, RED), Thing(5, -1, GREEN)])
        assert "needs its camera" in rig.call(Follow, "follow", pixel=[200.0, 240.0]).message
        red = rig.call(Follow, "follow", pixel=[200.0, 240.0], camera="a").id
        play(20, a=[Thing(4, 1, RED), Thing(5, -1, GREEN)])
        assert {(one.camera, one.state, one.has_bearing) for one in targets[-15:]} == {
            ("a", 1, False)
        }
        play(25, b=[Thing(4.5, -1, RED), Thing(4, 1, GREEN)])
        assert {(one.camera, one.state, one.id) for one in targets[-5:]} == {("b", 1, red)}
        assert targets[-1].bearing == pytest.approx(-np.arctan(1 / 4.5), abs=0.01)
        assert {one.id for one in heard["b"][-1].detections} == {"1", "2"}


def test_the_follower_keeps_to_its_person_past_a_pillar_and_a_passer_by(tf2_ros, root):
    with running_node(*ON_THE_FLOOR) as rig, example(root, "follower.py") as follower:
        robot, targets, commands = Robot(rig, tf2_ros), rig.listen(Target, "target"), []
        rig.node.create_subscription(Twist, "/cmd_vel", commands.append, 100)
        rig.wait_until(lambda: commands and rig.node.count_subscribers("/hat_tracker/target") == 2)
        rig.wait_until(lambda: robot.look(Thing(4, 0, RED)) or robot.stamp > 2.5)
        assert rig.call(Follow, "follow", nearest=True).success
        route = [0, 8, 9, 15, 22], [4, 9, 9.3, 9.3, 9.3], [0, 0, 0.5, 3.5, 3.5]  # seconds, x, y
        crossing = [0, 3, 7], [5, 5, 5], [-2, -2, 2]
        pillar, searching, errors = Thing(8.8, 1.0), [], []
        for now in np.arange(0, 20, 0.1):
            leader, passer_by = (
                Thing(*(np.interp(now, path[0], one) for one in path[1:]), clothes)
                for path, clothes in ((route, RED), (crossing, GREEN))
            )
            heard = len(targets), len(commands)
            robot.look(leader, passer_by, pillar)
            rig.wait_until(lambda heard=heard: len(targets) > heard[0] and len(commands) > heard[1])
            robot.drive(commands[-1])
            assert np.hypot(*(robot.pose[:2] - pillar[:2])) > 0.4
            if targets[-1].state == Target.SEARCHING:
                searching.append(commands[-1] == Twist())
            elif targets[-1].has_position:
                errors.append(np.hypot(*np.subtract(xyz(targets[-1].position)[:2], leader[:2])))
        assert len(searching) > 3 and np.mean(searching) > 0.7
        assert len(errors) > 130 and max(errors) < 1
        offset = complex(*(leader[:2] - robot.pose[:2]))
        assert abs(offset) == pytest.approx(2, abs=0.3)
        assert np.angle(offset) == pytest.approx(robot.pose[2], abs=0.1)
        heard = len(commands)
        rig.wait_until(lambda: len(commands) > heard + 1)  # the camera has stopped
        assert commands[-1] == Twist() and follower.poll() is None


def test_the_counter_on_real_footage(shared, root):
    sequence = Sequence.open(shared / "data/mot17/MOT17-09")
    # At a third of its size. The labels have 18 crossings of x = 1344.
    arguments = ("line_counter.py", "--ros-args", "-p", "x:=448.0")
    with running_node(EVERY_FRAME, ["image", "detections"]) as rig, example(root, *arguments):
        totals, detector = [], rig.publisher(Detection2DArray, DETECTIONS_TOPIC)
        rig.node.create_subscription(UInt32, "/crossings", totals.append, 100)
        rig.wait_until(lambda: rig.node.count_subscribers("/hat_tracker/track_states") == 2)
        rig.start_camera()
        for frame in open_sequence(sequence, Selection(detections=True)).frames:
            found = [
                (box / 3, "person", score)
                for box, score in zip(frame.detections.boxes, frame.detections.scores, strict=True)
            ]
            detector.publish(detections_message(found, frame.stamp + 1))
            rig.ask(image_message(cv2.resize(frame.image, (640, 360)), frame.stamp + 1))
        rig.spin_for(0.5)
        assert totals[-1].data == pytest.approx(18, abs=2)
