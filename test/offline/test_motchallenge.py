import numpy as np
import pytest

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.motchallenge import (
    DISTRACTOR,
    Sequence,
    read_labels,
    read_named_rows,
    read_rows,
)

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
        "# <frame>, <id>, <bb_left>, <bb_top>, <bb_width>, <bb_height>, <conf>\n" + CLEAN,
        "frame,id,x,y,w,h,conf,x,y,z\n" + CLEAN.replace("\n", ",-1,-1,-1\n"),
        "id,frame,x,y,w,h,score\n-1,1,10.5,20,30,40,0.9\n-1,2,11,21,30,40,0.25",
        ",frame,id,x,y,w,h,conf\n0,1,-1,10.5,20,30,40,0.9\n1,2,-1,11,21,30,40,0.25",
        "frame,id,x,y,w,h,conf,note\n1,-1,10.5,20,30,40,0.9,a; b\n2,-1,11,21,30,40,0.25,",
        "# frame id x y w h conf\n" + CLEAN.replace(",", " "),
        "# frame id x y w h conf\n" + CLEAN,
        "frame,x1,y1,x2,y2,Confidence\n1,10.5,20,40.5,60,0.9\n2,11,21,41,61,0.25",
        "Frame;Track ID;x_center;y_center;Width;Height;class;conf\n"
        "1;-1;25,5;40;30;40;cat;0,9\n2;-1;26;41;30;40;0;0,25",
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
        ("frame,id,u,v,w,h,score\n" + CLEAN, "line 1: the header has no left and width"),
        ("frame,id,x_center,y,x2,h,score\n" + CLEAN, "line 1: the header has no left and width"),
        ("time,id,x,y,w,h,score\n" + CLEAN, "line 1: the header has no frame"),
        ("frame,id,x,y,w,h,quality\n" + CLEAN, "line 1: is 'quality' the score"),
        ("frame,id,x,y,w,h\n" + CLEAN, "line 2: the row has one value more"),
        ("1,1e30,0,0,5,5", "line 1: frame .* and id must be whole"),
        ("1;-1;1.686;20;30;40\n2;-1;10,5;20;30;40", "line 2 has a comma and line 1 a point"),
        ("just words\n", "has no rows"),
    ],
)
def test_bad_files_name_the_line(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(text, tmp_path)


@pytest.mark.parametrize(
    ("ends", "listed", "classes", "scored", "names"),
    [
        (["1,1,1", "0,7,0.5", "0,3,1"], None, [1, DISTRACTOR, 3], 1, {}),  # MOT17
        (["1,7,5.5,0"], None, [1], 1, {}),  # MOT15's world coordinates
        (["1,1,1", "1,2,1", "0,7,1"], None, [1, 2, 7], 2, {}),
        (["1,1,1", "0,2,1"], "cat\r\ndog\r\n\r\n", [1, 2], 1, {1: "cat", 2: "dog"}),  # CVAT
    ],
)
def test_mot17s_rules_hold_for_its_own_labels_alone(ends, listed, classes, scored, names, tmp_path):
    (tmp_path / "gt.txt").write_text("".join(f"1,1,0,0,5,5,{end}\n" for end in ends))
    if listed:
        (tmp_path / "labels.txt").write_text(listed)
    rows, found = read_labels(tmp_path / "gt.txt")
    assert (rows.classes.tolist(), len(rows.scored_labels()), found) == (classes, scored, names)


def test_a_header_gives_detections_their_classes(tmp_path):
    read("frame,label,x,y,w,h\n1,dog,0,0,5,5\n1,cat,0,0,5,5\n2,dog,0,0,5,5", tmp_path)
    rows, names = read_named_rows(tmp_path / "det.txt")
    assert [names[key] for key in rows.classes] == ["dog", "cat", "dog"]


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
