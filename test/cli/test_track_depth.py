import numpy as np
import pytest
from rclpy.serialization import deserialize_message
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import MarkerArray

from bag_helpers import CAMERA, DETECTOR, LAG, NO_MODELS, START, STEP, boxes, read, run, write_file
from depth_scenes import Figure, depth_fields, info_fields, render
from hat_tracker_ros.offline.bags.definitions import (
    CAMERA_INFO,
    IMAGE,
    Package,
    builder,
    make_header,
)
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.transforms import Transforms
from hat_tracker_ros.offline.bags.writer import image_message

DEPTH, FRAMES = "/camera/aligned_depth_to_color/image_raw", 15
geometry = Package("geometry_msgs")


def transform(stamp, parent, child, shift=(0, 0, 0), yaw=0.0):
    turn = dict(zip("xyzw", Rotation.from_euler("z", yaw).as_quat(), strict=True))
    pose = geometry.Transform(
        translation=geometry.Vector3(**dict(zip("xyz", shift, strict=True))),
        rotation=geometry.Quaternion(**turn),
    )
    header = make_header(stamp, parent)
    one = geometry.TransformStamped(header=header, child_frame_id=child, transform=pose)
    return Package("tf2_msgs").TFMessage(transforms=[one])


def approach(info_topic="/camera/camera_info", depth_frame="eye"):
    """The camera drives at 1 m/s towards someone who stands 5 m from its start."""
    messages = [("/tf_static", START, transform(0, "base", "eye", (0, 0, 0.5)))]
    for index in range(FRAMES):
        stamp, figure = START + index * STEP, Figure(0.5, 4.5 - index / 10)
        header, found = make_header(stamp, "eye"), boxes(stamp, 0)
        box, (x1, y1, x2, y2) = found.detections[0].bbox, figure.box
        box.center.position.x, box.center.position.y = (x1 + x2) / 2, (y1 + y2) / 2
        box.size_x, box.size_y = x2 - x1, y2 - y1
        depth, info = depth_fields(render([figure])), info_fields() | {"d": np.zeros(5)}
        depth["data"] = np.frombuffer(depth["data"], np.uint8)
        image = image_message(header, np.zeros((480, 640, 3), np.uint8), "jpeg")
        messages += [
            (f"{CAMERA}/compressed", stamp + LAG, image),
            (DETECTOR, stamp + LAG, found),
            (
                DEPTH,
                stamp + 2 * LAG,
                builder(IMAGE)(header=make_header(stamp, depth_frame), **depth),
            ),
            (info_topic, stamp + 3 * LAG, builder(CAMERA_INFO)(header=header, **info)),
        ]
    for index in range(-1, FRAMES):  # between the frames
        stamp = START + index * STEP + STEP // 2
        messages.append(("/tf", stamp, transform(stamp, "odom", "base", (0, 0, index / 10 + 0.05))))
    return messages


def track(tmp_path, messages, *options):
    bag = write_file(tmp_path / "in.mcap", messages)
    return run(
        "track", bag, *NO_MODELS, "--depth-topic", DEPTH, *options, "--out", tmp_path / "r.mcap"
    )


@pytest.mark.parametrize(
    ("target", "frame", "z", "speed"), [("", "eye", 3.1, -1), ("odom", "odom", 5, 0)]
)
def test_depth_gives_tracks_in_metres(target, frame, z, speed, tmp_path, capsys):
    settings = [f"--set=depth.target_frame={target}", "--set=depth.camera_axes=optical"]
    assert track(tmp_path, approach(), *settings) == 0
    assert not capsys.readouterr().err
    found = read(tmp_path / "r.mcap", "/hat_tracker/tracks_3d")
    assert [one.detections[0].id for one in found] == ["1"] * FRAMES
    centre = found[-1].detections[0].bbox.center.position
    assert (centre.x, centre.z) == pytest.approx((0.5, z), abs=0.05)
    states = read(tmp_path / "r.mcap", "/hat_tracker/track_states")[-1]
    assert states.position_frame_id == found[-1].header.frame_id == frame
    assert states.tracks[0].velocity.z == pytest.approx(speed, abs=0.1)
    (*_, last) = Bag(tmp_path / "r.mcap").records({"/hat_tracker/markers"})
    markers = deserialize_message(bytes(last.data), MarkerArray).markers
    assert {one.ns: one.text for one in markers}["label"] == "1 person"


def test_depth_that_is_not_aligned_is_explained_and_2d_goes_on(tmp_path, capsys):
    assert track(tmp_path, approach(depth_frame="infrared")) == 0
    said = capsys.readouterr().err
    assert f"{FRAMES} frames without depth" in said and "align_depth" in said
    assert len(read(tmp_path / "r.mcap")) == FRAMES
    assert not read(tmp_path / "r.mcap", "/hat_tracker/tracks_3d")


def test_camera_info_elsewhere_must_be_named(tmp_path, capsys):
    assert track(tmp_path, approach("/other/camera_info")) == 1
    assert "--camera-info-topic: /other/camera_info" in capsys.readouterr().err
    bag, out = tmp_path / "in.mcap", tmp_path / "r.db3"
    options = ["--depth-topic", DEPTH, "--camera-info-topic", "/other/camera_info"]
    assert run("track", bag, *NO_MODELS, "--no-images", *options, "--out", out) == 0
    assert len(read(out, "/hat_tracker/tracks_3d")) == FRAMES


def test_transforms_are_interpolated_and_chained_through_a_shared_parent():
    tree = Transforms()
    tree.add("/tf_static", transform(0, "odom", "dock", (0, 1, 0), np.pi / 2))
    tree.add("/tf_static", transform(0, "base", "/eye", (1, 0, 0)))
    tree.add("/tf", transform(300, "odom", "base", (4, 0, 0), 0.75 * np.pi))
    tree.add("/tf", transform(100, "odom", "base", (2, 0, 0), 0.25 * np.pi))
    found = tree.lookup("dock", make_header(200, "eye"))
    assert (found.translation.x, found.translation.y) == pytest.approx((0, -3))
    assert abs(found.rotation.w) == pytest.approx(1)
    with pytest.raises(ValueError, match="no transform from 'eye' to 'dock'"):
        tree.lookup("dock", make_header(301, "eye"))


def test_a_bags_tf_and_the_depths_own_calibration_decide_on_alignment(tmp_path, capsys):
    messages = [
        ("/tf_static", START, transform(0, "eye", "infrared")),
        *approach(depth_frame="infrared"),
    ]
    assert track(tmp_path, messages) == 0
    assert len(read(tmp_path / "r.mcap", "/hat_tracker/tracks_3d")) == FRAMES

    wide = info_fields() | {"d": np.zeros(5)}
    wide["k"][[0, 4]] = wide["p"][[0, 5]] = 300
    info = builder(CAMERA_INFO)(header=make_header(START, "eye"), **wide)
    (tmp_path / "wide").mkdir()
    late = (DEPTH.replace("image_raw", "camera_info"), START + 4 * LAG, info)
    assert track(tmp_path / "wide", [*approach(), late]) == 0
    assert not read(tmp_path / "wide/r.mcap", "/hat_tracker/tracks_3d")
    assert "has other intrinsics than /camera/camera_info" in capsys.readouterr().err


def test_without_depth_a_bag_gets_metres_from_the_floor_and_the_target(tmp_path, capsys):
    messages = [one for one in approach() if one[0] not in (DEPTH, "/tf", "/tf_static")]
    messages.append(("/tf_static", START, transform(0, "odom", "eye", (0, 0, 1.0))))
    bag, out = write_file(tmp_path / "in.mcap", messages), tmp_path / "r.mcap"
    given = "track", bag, *NO_MODELS, "--out", out, "--set=depth.target_frame=odom"
    assert run(*given, "--camera-info-topic=/camera/camera_info", "--follow=nearest") == 0
    target, pose = (read(out, f"/hat_tracker/{name}")[-1] for name in ("target", "target_pose"))
    assert (target.id, target.state, pose.header.frame_id) == (1, 1, "odom")
    spread, place = target.position_covariance[0] ** 0.5, pose.pose.position
    assert spread < 0.2 and (place.x, place.y) == pytest.approx((3.1, -0.5), abs=spread)
    assert target.bearing == pytest.approx(-np.arctan(0.5 / 3.1), abs=0.01)
    assert read(out, "/hat_tracker/obstacles")[-1].width > 30 and not capsys.readouterr().err
    assert run(*given, "--follow=5") == 0 and "no track 5" in capsys.readouterr().err
    assert run(*given, "--follow=him") == 1 and "ID or nearest" in capsys.readouterr().err
