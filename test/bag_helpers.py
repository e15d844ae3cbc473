"""Small real bags, written by rosbags in each of the forms that recorders leave."""

import sqlite3
from contextlib import closing

import numpy as np
import yaml
from rosbags import rosbag1, rosbag2

from hat_tracker_ros.cli.main import main
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.definitions import Package, make_header, typestore
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.writer import bag_writer, image_message

START = 1_700_000_000 * 10**9 + 123_456_789
STEP = 10**8
LAG = 2 * 10**7  # from a stamp to its recording
CAMERA, DETECTOR, TRACKS = "/camera/image_raw", "/detector/boxes", "/hat_tracker/tracks"
NO_MODELS = ["--detections", "--set", "embedder.model=none"]


def run(*arguments):
    return main([str(argument) for argument in arguments])


def boxes(stamp, *found, score=0.9):
    """From each box's left side, and optionally its ID and class name."""
    vision, header, detections = Package("vision_msgs"), make_header(stamp, "eye"), []
    for one in found:
        left, key, name = one if isinstance(one, tuple) else (one, "", "person")
        centre = vision.Pose2D(position=vision.Point2D(x=left + 20.0, y=60.0))
        hypothesis = vision.ObjectHypothesis(class_id=name, score=score)
        detections.append(
            vision.Detection2D(
                id=key,
                bbox=vision.BoundingBox2D(center=centre, size_x=40.0, size_y=80.0),
                results=[vision.ObjectHypothesisWithPose(hypothesis=hypothesis)],
            )
        )
    return vision.Detection2DArray(header=header, detections=detections)


def picture(stamp, seed=0, encoding="raw"):
    pixels = np.random.default_rng(seed).integers(0, 256, (120, 160, 3), np.uint8)
    return image_message(make_header(stamp, "eye"), pixels, encoding)


def walk(count=12, stamps=None):
    """Topic, time and message: one walker, as images and as detections."""
    messages = []
    for index, stamp in enumerate(stamps or range(START, START + count * STEP, STEP)):
        time = START + index * STEP + LAG
        messages += [
            (CAMERA, time, picture(stamp, index)),
            (DETECTOR, time + 1, boxes(stamp, index)),
        ]
    return messages


def write_file(path, messages):
    scratch = path.parent / f"scratch-{path.name}" / path.name
    with bag_writer(scratch) as bag:
        for message in messages:
            bag.add(*message)
    scratch.rename(path)
    return path


def write_folder(path, messages, storage="MCAP", compression="NONE", store=None, **options):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    store = store or typestore()
    with writer:
        _write(writer, messages, store, store.serialize_cdr, **options)
    return path


def write_ros1(path, messages, store, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 200_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        _write(writer, messages, store, store.serialize_ros1)
    return path


def _write(writer, messages, store, serialize, **options):
    connections = {}
    for topic, time, message in messages:
        kind = message.__msgtype__
        if topic not in connections:
            connections[topic] = writer.add_connection(topic, kind, typestore=store, **options)
        writer.write(connections[topic], time, serialize(message, kind))


def write_split(path, messages, parts=12):
    """More than ten files, so that their order is not that of their names."""
    write_folder(path, messages)
    (path / f"{path.name}.mcap").unlink()
    names, size = [f"{path.name}_{index}.mcap" for index in range(parts)], len(messages) // parts
    for index, name in enumerate(names):
        write_file(path / name, messages[index * size : (index + 1) * size])
    about = yaml.safe_load((path / "metadata.yaml").read_text())
    about["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (path / "metadata.yaml").write_text(yaml.safe_dump(about))
    return path


def as_humble(folder):
    """Take out of a sqlite3 bag what came after Humble: the definitions and their hashes."""
    (file,) = folder.glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "DROP TABLE message_definitions; DELETE FROM metadata;"
            "ALTER TABLE topics DROP COLUMN type_description_hash;"
            "UPDATE schema SET schema_version = 3, ros_distro = 'humble';"
        )
    return folder


def read(path, topic=TRACKS):
    return [decode(record) for record in Bag(path).records({topic})]
