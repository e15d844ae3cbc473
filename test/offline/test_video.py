import av
import numpy as np
import pytest

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.video import Video
from hat_tracker_ros.offline.writers import video_writer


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
