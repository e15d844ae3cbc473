"""The launch file and the config folder agree with the node. No registry has `launch` itself."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import yaml

from hat_tracker_ros.config_file import config_from_parameters, load_config

ROOT = Path(__file__).parents[1]


@pytest.fixture
def launch(monkeypatch):
    """Run the launch file on stand-ins that record what it asks for."""
    modules = Mock(
        LaunchConfiguration=lambda name: Mock(perform=lambda given: given.get(name, "")),
        FindPackageShare=lambda _: Mock(perform=lambda _: ROOT),
        Node=SimpleNamespace,
    )
    for name in ("launch", "launch_ros"):
        for part in ("", ".actions", ".substitutions"):
            monkeypatch.setitem(sys.modules, name + part, modules)
    return SimpleNamespace(**runpy.run_path(ROOT / "launch" / "tracker.launch.py"))


@pytest.mark.parametrize(
    ("given", "inputs", "compressed"),
    [
        ({"image": "/c", "compressed": "True", "use_sim_time": "true"}, "image", True),
        ({"detections": "/d"}, "detections", False),
        ({"detections": "/d", "image": "/c", "compressed": "false"}, "both", False),
    ],
)
def test_arguments_become_valid_parameters(launch, given, inputs, compressed):
    (node,) = launch.nodes(given)
    file, overrides = node.parameters
    assert load_config(file) == load_config()
    config = config_from_parameters(overrides)
    assert (config.node.inputs, config.node.compressed) == (inputs, compressed)
    cameras = config.cameras
    assert cameras.image == (given.get("image", ""),)
    assert cameras.detections == (given.get("detections", ""),)


def test_models_and_classes_are_chosen_by_name(launch):
    given = {"model": "yolox-nano", "embedder": "person-reid", "classes": "person, traffic light"}
    config = config_from_parameters(launch.nodes(given)[0].parameters[1])
    assert (config.detector.model, config.embedder.model) == ("yolox-nano", "person-reid")
    assert config.detector.classes == ("person", "traffic light")


def test_several_cameras_with_depth_in_rviz(launch):
    given = {"cameras": "front,rear", "image": "[/f, /r]", "depth": "/d,", "camera_info": "/i,"}
    node, rviz = launch.nodes(given | {"target_frame": "odom", "queue_size": "9", "rviz": "true"})
    config = config_from_parameters(node.parameters[1])
    assert [config.cameras.topic("image", name) for name in ("front", "rear")] == ["/f", "/r"]
    assert (config.cameras.depth, config.cameras.camera_info) == (("/d", ""), ("/i", ""))
    assert (config.depth.target_frame, config.node.queue_size) == ("odom", 9)
    assert rviz.arguments[2:] == ["--fixed-frame", "odom"]
    assert dict(rviz.remappings)["hat_tracker/markers"] == "hat_tracker/front/markers"


def test_files_exist_and_a_users_transport_profile_is_kept(launch, monkeypatch):
    for name in launch.PROFILE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    node, rviz = launch.nodes({"rviz": "true"})
    assert all(Path(path).is_file() for path in node.additional_env.values())
    displays = yaml.safe_load(Path(rviz.arguments[1]).read_text())["Visualization Manager"]
    shown = [display["Topic"]["Value"] for display in displays["Displays"][:2]]
    assert shown == ["hat_tracker/overlay", "hat_tracker/markers"]
    monkeypatch.setenv(launch.PROFILE_VARIABLES[1], "mine.xml")
    assert not launch.nodes({})[0].additional_env


@pytest.mark.parametrize(
    ("release", "name"),
    [("humble", "RTPS"), ("jazzy", "RTPS"), ("kilted", "DDS"), ("rolling", "DDS")],
)
def test_the_transport_profile_has_the_name_that_the_release_reads(
    release, name, launch, monkeypatch
):
    for variable in launch.PROFILE_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("ROS_DISTRO", release)
    assert list(launch.nodes({})[0].additional_env) == [f"FAST{name}_DEFAULT_PROFILES_FILE"]


@pytest.mark.parametrize(
    "given", [{"compressed": "maybe"}, {"params_file": "absent.yaml"}, {"queue_size": "many"}]
)
def test_a_bad_argument_is_named(launch, given):
    with pytest.raises((ValueError, FileNotFoundError), match=next(iter(given))):
        launch.nodes(given)


def test_every_argument_is_in_the_manual(launch):
    manual = (ROOT / "docs" / "node.md").read_text()
    assert not [name for name in launch.ARGUMENTS if f"| `{name}` |" not in manual]


OUR_SETTINGS = sorted(path for path in (ROOT / "config").glob("*.yaml") if path.stem != "nav2")


@pytest.mark.parametrize("path", OUR_SETTINGS, ids=lambda path: path.name)
def test_presets_hold_only_real_settings(path):
    assert (load_config(path) == load_config()) == (path.stem == "tracker")


def test_a_missing_rviz_is_refused_before_anything_starts(launch):
    def find(package):
        return Mock(perform=lambda _: {"hat_tracker_ros": ROOT}[package])

    launch.nodes.__globals__["FindPackageShare"] = find
    with pytest.raises(KeyError, match="rviz2"):
        launch.nodes({"rviz": "true"})
