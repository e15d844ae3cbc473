import pytest

from hat_tracker_ros.config import Config
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.errors import InputError

NESTED = """\
/**:
  ros__parameters:
    use_sim_time: true
    detector:
      classes: [person, traffic light]
    tracker:
      max_lost_seconds: 30
"""


@pytest.mark.parametrize(
    "text",
    [
        NESTED,
        "\ufeff" + NESTED.replace("\n", "\r\n\r\n"),
        NESTED.replace("/**", "/robot/hat_tracker"),
        NESTED.replace("tracker:\n      ", "tracker."),
        NESTED + "    tracker:\n      birth_score: 0.7\n",
        "usual: &usual {max_lost_seconds: 30}\n"
        + NESTED.replace("max_lost_seconds: 30", "<<: *usual"),
        NESTED + "camera:\n  ros__parameters:\n    exposure: 3\n",
    ],
)
def test_parameter_files_as_people_write_them(text, tmp_path):
    (tmp_path / "p.yaml").write_bytes(text.encode())
    config = load_config(tmp_path / "p.yaml")
    assert config.detector.classes == ("person", "traffic light")
    assert config.tracker.max_lost_seconds == 30.0


@pytest.mark.parametrize(
    ("value", "classes"),
    [
        ("[person]", ("person",)),
        ("person", ("person",)),
        ("[*]", ("*",)),
        ('["a b", c]', ("a b", "c")),
    ],
)
def test_set_overrides_the_file(value, classes, tmp_path):
    (tmp_path / "p.yaml").write_text(NESTED)
    config = load_config(tmp_path / "p.yaml", [f"detector.classes={value}"])
    assert (config.detector.classes, config.tracker.max_lost_seconds) == (classes, 30)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        (
            "tracker.birth_score=2",
            "tracker.birth_score must be .*at least 0 and at most 1, got '2'",
        ),
        ("tracker.birth_score=nan", "got 'nan'"),
        ("tracker.hat_history=2.5", "must be a whole number"),
        ("tracker.low_score=0.9", "tracker.low_score must be at most"),
        ("tracker.birth_scor=0.5", r"did you mean tracker.birth_score\?"),
        ("inference.backend=cuda", "'torch', 'openvino' or 'onnxruntime'.*got 'cuda'"),
        ("detector.classes=[]", "detector.classes is invalid"),
        ("cameras.names=[a, a]", "cameras.names must differ"),
        ("cameras.names=[front left]", "only letters, digits"),
        ("cameras.depth=[/a, /b]", "cameras.depth must hold one topic"),
        ("cameras.rotation=45", "cameras.rotation must be 0, 90, 180 or 270"),
        ("cameras.rotation=[90, 0]", "once or for each of cameras.names"),
        ("verbose", "KEY=VALUE"),
    ],
)
def test_bad_settings_are_named_in_one_line(assignment, message):
    with pytest.raises(InputError, match=message) as error:
        load_config(None, [assignment])
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: [", "not valid YAML"),
        ("", "no settings under"),
        (NESTED + "  embedder:\n    model: none", "line 9: .*embedder.model` is not under"),
        ("a: &a {b: *a}", "not valid YAML"),
        (
            "".join(f"k{n + 1}: &k{n + 1} {{a: *k{n}, b: *k{n}}}\n" for n in range(60)).replace(
                "*k0", "1"
            ),
            "over the limit",
        ),
        ("tracker:\n  birth_score: 0.5", "no settings under"),
    ],
)
def test_bad_files_are_named(text, message, tmp_path):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=f"p.yaml.*{message}"):
        load_config(tmp_path / "p.yaml")


def test_the_shipped_file_holds_the_defaults(root):
    assert load_config(root / "config" / "tracker.yaml") == Config()


def test_the_papers_presets_differ_by_appearance_alone(root):
    plain, with_hat = (
        load_config(root / "config" / f"{n}.yaml") for n in ("bytessm", "bytessm_hat")
    )
    assert plain.tracker.association == "bytessm"
    assert with_hat.embedder == Config().embedder
    assert with_hat.tracker.appearance_weight > 0
    assert with_hat.tracker.model_copy(update={"appearance_weight": 0}) == plain.tracker
