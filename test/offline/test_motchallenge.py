import numpy as np
import pytest

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.motchallenge import Sequence, read_rows

CLEAN = "1,-1,10.5,20,30,40,0.9\n2,-1,11,21,30,40,0.25\n"


def read(text, tmp_path):
    (tmp_path / "det.txt").write_bytes(text.encode())
    return read_rows(tmp_path / "det.txt")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace("10.5", '"10.5"'),
        "Run of 2 May\n\nFrame,ID,bb_left,bb_top,bb_width,bb_height,conf\n" + CLEAN,
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        "# detections\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    rows = read(text, tmp_path)
    assert rows.frames.tolist() == [1, 2]
    assert rows.boxes.tolist() == [[10.5, 20, 40.5, 60], [11, 21, 41, 61]]
    assert rows.scores.tolist() == [0.9, 0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "3,-1,11,21\n", "line 3: expected 7 values"),
        (CLEAN + "3,-1,11,21,30,4\n", "line 3: expected 7 values"),
        (CLEAN.replace("21", "x"), "line 2: .*'x'"),
        (CLEAN.replace(",20,", ",,"), "line 1"),
        ("0" + CLEAN[1:], r"line 1: frame \(from 1\)"),
        ("id,frame,x,y,w,h,score\n" + CLEAN, "line 1: the columns must be"),
        ("frame,id,x1,y1,x2,y2,score\n" + CLEAN, "line 1: the columns must be"),
        ("1;-1;1.686;20;30;40\n2;-1;10,5;20;30;40", "line 2 has a comma and line 1 a point"),
        ("just words\n", "has no rows"),
    ],
)
def test_bad_files_name_the_line(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(text, tmp_path)


def test_only_mot17_style_labels_have_classes(tmp_path):
    assert read("1,1,0,0,5,5,1,7,0.5", tmp_path).classes.tolist() == [7]
    assert read("1,1,0,0,5,5,1,7,5.5,0", tmp_path).classes.tolist() == [1]


def test_grouping_covers_unsorted_and_missing_frames(tmp_path):
    frames = read("3,1,0,0,5,5\n1,2,0,0,5,5\n3,4,0,0,5,5", tmp_path).by_frame()
    assert [frames[number].ids.tolist() for number in (1, 2, 3)] == [[2], [], [1, 4]]
    assert np.shape(read("", tmp_path).by_frame()[1].boxes) == (0, 4)


def test_seqinfo_in_any_case_and_with_a_bad_rate(tmp_path):
    (tmp_path / "seqinfo.ini").write_text("[SEQUENCE]\r\nFRAMERATE = 12.5\r\nseqlength=9\r\n")
    sequence = Sequence.open(tmp_path)
    assert (sequence.stamp(6), sequence.length) == (0.4, 9)
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=0\nseqLength=9")
    with pytest.raises(InputError, match="frameRate must be a number above 0, got '0'"):
        Sequence.open(tmp_path)
