import os

import av
import numpy as np
import pytest

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.sources import open_source
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.offline.writers import video_writer
from video_helpers import index_of, spoil, write_video


def test_uneven_stamps_and_odd_sizes_survive_writing_and_reading(tmp_path):
    stamps = [0.0, 0.1, 0.15, 0.6, 0.7]
    with video_writer(tmp_path / "v.mp4", 10) as add_image:
        for index, stamp in enumerate(stamps):
            add_image(np.full((47, 63, 3), 50 * index, np.uint8), 100 + stamp)
    numbers, times, images = zip(*Video(tmp_path / "v.mp4").frames(range(2, 9)), strict=True)
    assert numbers == (2, 3, 4, 5)
    assert times == pytest.approx(stamps[1:], abs=1e-3)
    assert [image.mean() for image in images] == pytest.approx([50, 100, 150, 200], abs=4)


def test_a_cut_short_video_is_refused_at_once(footage, tmp_path):
    (tmp_path / "cut.avi").write_bytes(footage.read_bytes()[:3_000_000])
    with pytest.raises(InputError, match=r"cut short: it has \d+ of its 795 frames"):
        Video(tmp_path / "cut.avi")


def test_an_mp4_that_has_its_index_but_not_its_last_frames_is_refused(clip, tmp_path):
    path = tmp_path / "v.mp4"
    with (
        av.open(str(clip)) as old,
        av.open(str(path), "w", options={"movflags": "faststart"}) as new,
    ):
        stream = new.add_stream_from_template(old.streams[0])
        for packet in filter(lambda packet: packet.size, old.demux()):
            packet.stream = stream
            new.mux(packet)
    assert Video(path).length == 6
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut short|damaged"):
        Video(path)


@pytest.mark.parametrize("name", ["noise.mp4", "det.txt"])
def test_other_files_are_refused(name, tmp_path):
    (tmp_path / name).write_text("1,-1,10,20,30,40,0.9\n" * 500)
    with pytest.raises(InputError, match="not a video"):
        Video(tmp_path / name)


def read(path, **selection):
    source = open_source(path, Selection(**selection))
    return {frame.number: frame for frame in source.frames}, source.remarks


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"v.{ending}", {}) for ending in ("mp4", "mkv", "ts", "avi", "h264", "MTS")),
        ("v.mp4", {"sound": 2.05, "movflags": "frag_keyframe+empty_moov"}),
        ("v.mp4", {"ticks": [*range(30), *range(40, 70)]}),
        ("v.mkv", {"ticks": np.cumsum([0] + [1, 3, 2] * 20)[:60].tolist()}),
    ],
)
def test_a_whole_video_has_all_its_frames_and_no_remark(name, options, tmp_path):
    frames, remarks = read(write_video(tmp_path / name, **options))
    assert {n: index_of(frame.image) for n, frame in frames.items()} == {
        n + 1: n for n in range(60)
    }
    assert not remarks.lines() and not remarks.damage


@pytest.mark.parametrize(("name", "cut"), [("v.mkv", False), ("v.ts", True), ("v.mp4", False)])
def test_damage_in_the_middle_is_named_and_shifts_no_number(name, cut, tmp_path):
    frames, remarks = read(spoil(write_video(tmp_path / name), 0.4, 0.5, cut))
    assert [index_of(frames[number].image) for number in (5, 45, 60)] == [4, 44, 59]
    assert remarks.counts == {"missing": 60 - len(frames)} and len(frames) < 55


def test_losses_that_leave_no_gap_in_time_are_named_too(tmp_path):
    assert (
        "may be shifted"
        in read(spoil(write_video(tmp_path / "v.avi", "mjpeg"), 0.4, 0.5))[1].damage
    )
    assert "cut short" in read(spoil(write_video(tmp_path / "v.mkv"), 0.6, 1.1, True))[1].notes[0]


def test_an_edit_list_gives_the_frames_that_a_player_shows(tmp_path):
    path = write_video(tmp_path / "v.mp4", ticks=range(-15, 45))
    frames, remarks = read(path, second_half=True)
    assert list(frames) == list(range(24, 46)) and index_of(frames[45].image) == 59
    assert not remarks.damage


def test_fps_times_a_raw_stream(tmp_path, caplog):
    path = write_video(tmp_path / "v.h264")
    assert read(path, frame_rate=5)[0][11].stamp == 2 and not caplog.text
    assert read(path) and "give --fps" in caplog.text


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.mp4"), "100%d.mp4", "rtsp:a b.txt"])
def test_any_name_will_do(name, tmp_path):
    assert Video(write_video(tmp_path / "v.mp4").rename(tmp_path / name)).length == 60


def test_a_thermal_video_keeps_its_contrast(tmp_path):
    scene = np.random.default_rng(0).integers(0, 256, (48, 64)).astype(np.uint16)
    with av.open(str(tmp_path / "v.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 10)
        coder = stream.codec_context
        coder.width, coder.height, coder.pix_fmt = 64, 48, "gray16le"
        picture = av.VideoFrame.from_ndarray(29300 + 4 * scene, "gray16le")
        container.mux([*stream.encode(picture), *stream.encode()])
    assert np.abs(read(tmp_path / "v.mkv")[0][1].image[..., 0] - scene.astype(int)).max() <= 3
