import json
import re
from html.parser import HTMLParser

import pytest

from bag_helpers import CAMERA, DETECTOR, START, STEP, TRACKS, boxes, picture, run, write_file
from hat_tracker_ros.evaluation.alignment import align
from hat_tracker_ros.evaluation.inputs import read_results, read_truths
from hat_tracker_ros.evaluation.metrics import evaluate
from hat_tracker_ros.evaluation.report.identities import follow
from hat_tracker_ros.offline.frames import Selection

STAMPS = range(START, START + 8 * STEP, STEP)
MARKUP = '"><script>alert(1)</script>'


def tracks(frames=range(8), shift=0, name="person", topic=TRACKS):
    """One person, 20 pixels further in each frame, whose ID changes halfway."""
    return [
        (topic, STAMPS[n], boxes(STAMPS[n] + shift, (20 * n, str(5 + n // 4), name)))
        for n in frames
    ]


def text(ids):
    return "".join(f"{n + 1},{key},{20 * n},20,40,80\n" for n, key in enumerate(ids))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = [(CAMERA, at, picture(at)) for at in STAMPS]
    labels = [
        ("/ground_truth", at, boxes(at, (20 * n, MARKUP, "person"), score=0.0))
        for n, at in enumerate(STAMPS)
    ]
    for name, messages in {
        "truth.mcap": images + labels,
        "sparse.mcap": images + labels[::2],
        "all.mcap": images + labels + tracks(),
        "r.db3": tracks(shift=10**6),
        "dropped.mcap": tracks([0, 1, 6, 7]),
        "late.mcap": tracks(shift=STEP // 2),
        "slow.mcap": images + labels + [(DETECTOR, at, boxes(at, 0)) for at in STAMPS[::2]],
    }.items():
        write_file(tmp_path / name, messages)
    (tmp_path / "r.txt").write_text(text([5] * 4 + [6] * 4))
    (tmp_path / "gt.txt").write_text(text([1] * 8))


def figures(capsys, *arguments):
    assert run("eval", *arguments, "--json") == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    "arguments",
    [
        "r.db3 truth.mcap",
        "r.txt truth.mcap",
        "r.db3 gt.txt",
        "all.mcap all.mcap",
        "r.db3 sparse.mcap",
        "r.txt sparse.mcap",
        f"r.txt slow.mcap --topic {CAMERA}",
    ],
)
def test_bags_and_texts_score_alike(arguments, capsys):
    found = figures(capsys, *arguments.split())["COMBINED"]
    assert (found["DetA"], found["AssA"], found["IDSW"]) == pytest.approx((100, 50, 1))


@pytest.mark.parametrize("truth", ["truth.mcap", "gt.txt --source truth.mcap"])
def test_frames_that_the_node_dropped_are_misses(truth, capsys):
    assert run("eval", "dropped.mcap", *truth.split(), "--json") == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["COMBINED"]["DetA"] == pytest.approx(50)
    assert "no result for 4 of 8 frames" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("late.mcap truth.mcap", "share no stamp"),
        ("dropped.mcap gt.txt", "give --source"),
        ("r.txt slow.mcap", "name the one that was tracked with --topic"),
        (f"slow.mcap truth.mcap --results-topic {DETECTOR}", "has no id"),
        ("truth.mcap truth.mcap", "is both the results and the ground truth"),
        ("r.txt gt.txt --report gt.txt", "must end in .html"),
    ],
)
def test_what_cannot_be_matched_is_refused(arguments, cause, capsys):
    assert run("eval", *arguments.split()) == 1
    assert cause in capsys.readouterr().err


def test_without_ground_truth_tracks_are_described(capsys):
    expected = {"frames": 8, "frames/s": 10, "tracks": 2, "in_view": 1, "median_length": 4}
    expected |= {"short_%": 100, "births/100_frames": 12.5, "births/min": 75}
    assert figures(capsys, "r.db3")["r"] == pytest.approx(expected)
    assert figures(capsys, "r.txt", "--fps=10")["r"] == pytest.approx(expected)
    assert figures(capsys, "r.txt")["r"]["births/min"] is None


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def test_the_report_is_one_page_in_which_names_stay_text(tmp_path):
    write_file(tmp_path / "<b>.mcap", tracks(name=f"class {MARKUP}", topic=f"/topic{MARKUP}"))
    assert run("eval", "r.txt", "truth.mcap", "--compare", "<b>.mcap", "--report", "p.html") == 0
    page = Page(tmp_path / "p.html")
    assert page.text.count("70.7") == 2
    assert [one["title"] for one in page.all("u")] == ["switch at frame 5"] * 2
    assert [one["src"][:15] for one in page.all("img")] == ["data:image/jpeg"] * 4
    assert not page.all("script") and not any("href" in one for _, one in page.tags)
    for name in ("<b>.mcap", f"class {MARKUP}", f"/topic{MARKUP}", f"Object {MARKUP}"):
        assert name in page.text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("r.txt gt.txt", "No pictures: give --source"),
        ("r.db3", "Lifetimes"),
        ("none.txt", "Tracks"),
    ],
)
def test_reports_with_no_images_no_ground_truth_or_no_tracks(arguments, said, tmp_path):
    (tmp_path / "none.txt").touch()
    assert run("eval", *arguments.split(), "--report", "p.html") == 0
    assert said in Page(tmp_path / "p.html").text


def test_the_timelines_switches_are_those_that_idsw_counts(shared, tmp_path):
    sequence, selection = shared / "data/mot17/MOT17-02", Selection(stride=6)
    run("track", sequence, "--detections", "--no-images", "--stride=6", "--out", "r.txt")
    (truth,) = read_truths(sequence, None, None).values()
    aligned = align(read_results(tmp_path / "r.txt", None, None), truth, selection, None)
    counted = evaluate({"run": (aligned.rows, truth.rows, aligned.frames)})["run"]["IDSW"]
    assert sum(len(life.switches) for life in follow(aligned).values()) == counted > 10


def test_the_report_has_the_settings_and_counts_ids_that_passed_to_a_stranger(tmp_path):
    (tmp_path / "two.txt").write_text(text([1] * 4 + [2] * 4))
    (tmp_path / "one.txt").write_text(text([7] * 8))
    assert run("eval", "one.txt", "two.txt", "--compare", "r.txt", "--report", "p.html") == 0
    cells = re.findall(r'<td class="n( best)?">(\d+)</td>', (tmp_path / "p.html").read_text())
    assert cells[:4] == [("", "0"), ("", "1"), ("", "0"), (" best", "0")]  # IDSW and handed on

    write_file(tmp_path / "found.mcap", tracks(topic=DETECTOR))
    options = "--detections", "--no-images", "--set=tracker.max_lost_seconds=0.75"
    assert run("track", "found.mcap", *options, "--out", "s.db3") == 0
    assert run("eval", "s.db3", "--compare", "r.txt", "--report", "p.html") == 0
    said = Page(tmp_path / "p.html").text
    assert "tracker.max_lost_seconds=0.75; --detections" in said and "not recorded" in said
