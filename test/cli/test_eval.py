import json

import pytest

from hat_tracker_ros.cli.main import main


def rows(frames, track_id, left=0):
    return "".join(f"{frame},{track_id},{left},0,50,100,1,1,1\n" for frame in frames)


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """Two sequences of one person in eight frames. In `swap` the result changes ID halfway."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").mkdir()
    results = {"exact": rows(range(1, 9), 5), "swap": rows(range(1, 5), 5) + rows(range(5, 9), 6)}
    for name, text in results.items():
        (tmp_path / "data" / name / "gt").mkdir(parents=True)
        (tmp_path / "data" / name / "seqinfo.ini").write_text(
            "[Sequence]\nframeRate=9\nseqLength=8"
        )
        (tmp_path / "data" / name / "gt/gt.txt").write_text(rows(range(1, 9), 1))
        (tmp_path / "results" / f"{name}.txt").write_text(text)


def scores(capsys, *arguments):
    assert main(["eval", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_scores_that_can_be_checked_on_paper(capsys):
    found = scores(capsys, "results", "data")
    assert found["exact"]["HOTA"] == pytest.approx(100)
    expected = {"HOTA": 70.71, "DetA": 100, "AssA": 50, "IDF1": 50, "MOTA": 87.5, "IDSW": 1}
    assert found["swap"] == pytest.approx(expected, abs=0.01)
    assert found["COMBINED"]["AssA"] == pytest.approx(75)

    main(["eval", "results", "data"])
    table = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert table[0] == list(expected)
    assert table[2] == ["swap", "70.7", "100.0", "50.0", "50.0", "87.5", "1"]


@pytest.mark.parametrize("labels", ["data/swap", "data/swap/gt/gt.txt", "results/exact.txt"])
def test_stride_and_second_half_choose_the_frames(labels, capsys):
    def combined(*options):
        return scores(capsys, "results/swap.txt", labels, *options)["COMBINED"]

    assert combined("--second-half")["HOTA"] == pytest.approx(100)
    assert combined("--stride=3")["MOTA"] == pytest.approx(100 * 2 / 3)


def test_sequences_without_results_are_named(tmp_path, capsys):
    (tmp_path / "results/swap.txt").unlink()
    assert main(["eval", "results", "data"]) == 0
    assert "for want of results: swap" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "labels", "cause"),
    [
        (rows([1, 1], 5), "data/swap", "frame 1 has ID 5 more than once"),
        (rows([9], 5), "data/swap", "frame 9, past the sequence's 8"),
        (rows([2], 5, "nan"), "data/swap", "frame 2 is not finite"),
        (rows([1_700_000_000], 5), "r.txt", "over the limit"),
        (rows([1], 5), "data", "must be a folder"),
        ("", "r.txt", "no labels to score"),
    ],
)
def test_bad_input_is_named(text, labels, cause, tmp_path, capsys):
    (tmp_path / "r.txt").write_text(text)
    assert main(["eval", "r.txt", labels]) == 1
    assert cause in capsys.readouterr().err


def test_cvats_classes_are_all_scored_and_survive_a_bag(tmp_path, capsys):
    text = "".join(
        f"{n},{k},{100 * k},0,50,100,1,{k},1.0\n" for n in range(1, 9) for k in (1, 2, 3)
    )
    for path in ("data/exact/gt/gt.txt", "results/exact.txt"):
        (tmp_path / path).write_text(text)
    (tmp_path / "data/exact/gt/labels.txt").write_text("car\nperson\ndog\n")
    assert main(["convert", "data/exact", "--images=none", "--out=labels.mcap"]) == 0
    capsys.readouterr()
    for labels in ("data/exact", "labels.mcap"):
        assert scores(capsys, "results/exact.txt", labels)["COMBINED"]["MOTA"] == 100


@pytest.mark.parametrize(
    ("listed", "options", "reason"),
    [
        ("Pedestrian", [], "that the labels do not have"),
        ("walker", [], "that seldom lie on labels"),
        (None, [], "that seldom lie on labels"),
        (None, ["--classes=person,dog"], "not in --classes"),
    ],
)
def test_only_the_labelled_classes_are_scored(listed, options, reason, tmp_path, capsys):
    if listed:
        (tmp_path / "data/exact/gt/labels.txt").write_text(listed)
    lines = [f"{n},1,0,0,50,100,person\n{n},2,200,0,50,50,car\n" for n in range(1, 9)]
    (tmp_path / "r.txt").write_text("frame,id,x,y,w,h,class\n" + "".join(lines))
    assert main(["eval", "r.txt", "data/exact", "--json", *options]) == 0
    said = capsys.readouterr()
    assert json.loads(said.out)["COMBINED"]["MOTA"] == 100
    assert reason in said.err and said.err.endswith(": car (8)\n")


@pytest.mark.parametrize(
    ("text", "options", "status", "remark"),
    [
        (rows(range(1, 9), 5), [], 0, "r.txt has no classes, so every track is scored"),
        (rows(range(6, 9), 5), [], 0, "starts at frame 6: add --second-half?"),
        (rows(range(1, 9), 5, 900), [], 0, "hardly overlaps"),
        (rows([1], 5), ["--classes=person"], 1, "--classes does not apply"),
        (rows([1], 5), ["--results-topic=/a"], 1, "--results-topic needs a bag"),
        (rows([1], 5), ["--truth-topic=/a"], 1, "--truth-topic needs a bag"),
        (rows([1], 5), ["--topic=/a"], 1, "--topic needs a bag"),
    ],
)
def test_what_may_mislead_is_said(text, options, status, remark, tmp_path, capsys):
    (tmp_path / "r.txt").write_text(text)
    assert main(["eval", "r.txt", "data/exact", *options]) == status
    assert remark in capsys.readouterr().err
