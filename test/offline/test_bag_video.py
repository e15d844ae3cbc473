"""H.264 and H.265 topics, and bags with nothing that can be read."""

from fractions import Fraction

import av
import numpy as np
import pytest

from bag_helpers import DETECTOR, NO_MODELS, START, STEP, boxes, run, walk, write_file
from hat_tracker_ros.messages.stamps import nanoseconds
from hat_tracker_ros.offline.bags.definitions import (
    COMPRESSED_IMAGE,
    DETECTIONS,
    VIDEO_PACKET,
    builder,
    make_header,
    typestore,
)
from hat_tracker_ros.offline.bags.records import Record, Topic
from hat_tracker_ros.offline.bags.writer import bag_writer
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_source
from video_helpers import index_of, numbered_picture


def packets(codec, kind, name, b_frames=0):
    coder = av.CodecContext.create(codec, "w")
    coder.width, coder.height, coder.pix_fmt, coder.gop_size = 160, 120, "yuv420p", 10
    coder.time_base, coder.max_b_frames = Fraction(1, 10), b_frames
    coded, messages = [], []
    for index in range(30):
        picture = numbered_picture(index).reformat(format="yuv420p")
        picture.pts = index
        coded += coder.encode(picture)
    for place, packet in enumerate(coded + coder.encode()):
        fields = {"encoding" if kind == VIDEO_PACKET else "format": name}
        header, data = (
            make_header(START + packet.pts * STEP, "eye"),
            np.frombuffer(packet, np.uint8),
        )
        messages.append(
            ("/eye", START + place * STEP, builder(kind)(header=header, data=data, **fields))
        )
    return messages


@pytest.mark.parametrize(
    "form",
    [
        ("libx264", COMPRESSED_IMAGE, "h264"),
        ("libx264", VIDEO_PACKET, "h264_nvenc", 2),
        ("libx265", VIDEO_PACKET, "hevc;nv12;bgr8;bgr8"),
    ],
)
def test_each_image_has_its_own_stamp(form, tmp_path):
    source = open_source(write_file(tmp_path / "in.mcap", packets(*form)), Selection())
    found = [(nanoseconds(frame.header), index_of(frame.image)) for frame in source.frames]
    assert found == [(START + index * STEP, index) for index in range(30)]
    assert not source.remarks.lines()


def test_packets_before_the_first_key_frame_are_named_and_keep_their_numbers(tmp_path):
    bag = write_file(tmp_path / "in.db3", packets("libx264", COMPRESSED_IMAGE, "h264")[4:])
    source = open_source(bag, Selection(stride=3))
    found = {frame.number: index_of(frame.image) for frame in source.frames}
    assert found == {number: number + 3 for number in range(7, 27, 3)}
    assert "6 frames unusable and skipped, first frame 1" in source.remarks.lines()[0]


def test_a_bag_whose_boxes_are_all_unreadable_is_a_failure(tmp_path, capsys):
    with bag_writer(tmp_path / "scratch" / "in.mcap") as bag:
        for index in range(6):
            data = typestore().serialize_cdr(
                boxes(START + index * STEP, *[5] * (index % 2)), DETECTIONS
            )
            bag.add_record(Record(Topic(DETECTOR, DETECTIONS), START + index, data[:100]))
    options = ["--detections", "--no-images", "--out", tmp_path / "r.txt"]
    assert run("track", tmp_path / "scratch" / "in.mcap", *options) == 1
    assert "no message with boxes could be read" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (["track", *NO_MODELS, "--out=r.txt"], "--fps=5"),
        (["track", *NO_MODELS, "--no-images", "--out=r.txt"], "--topic=/camera/image_raw"),
        (["convert", "--out=r.mcap"], "--images=png"),
        (["convert", "--out=r.mcap"], "--fps=5"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(command, option, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(*command, option, write_file(tmp_path / "in.mcap", walk())) == 1
    assert option.partition("=")[0] in capsys.readouterr().err
