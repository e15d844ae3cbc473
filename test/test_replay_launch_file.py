"""replay.launch.py, on stand-ins that record what it asks for. No registry has `launch` itself."""

import re
import runpy
import signal
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import yaml

from hat_tracker_ros.config_file import config_from_parameters
from hat_tracker_ros.messages.camera_info import camera_info_beside

ROOT = Path(__file__).parents[1]
READY = b"[INFO] [1.5] [hat_tracker]: tracking /c -> /hat_tracker/tracks\n"


@pytest.fixture
def launch(monkeypatch):
    modules = Mock(
        LaunchConfiguration=lambda name: Mock(perform=lambda given: given.get(name, "")),
        FindPackageShare=lambda _: Mock(perform=lambda _: ROOT),
        RegisterEventHandler=lambda handler: handler,
        **dict.fromkeys(("Node", "ExecuteProcess", "OnProcessIO", "OnShutdown"), SimpleNamespace),
        **dict.fromkeys(("EmitEvent", "SignalProcess", "Shutdown"), SimpleNamespace),
        matches_action=lambda action: action,
    )
    for name in ("launch", "launch_ros"):
        for part in (
            "",
            ".actions",
            ".substitutions",
            ".event_handlers",
            ".events",
            ".events.process",
        ):
            monkeypatch.setitem(sys.modules, name + part, modules)
    return SimpleNamespace(**runpy.run_path(ROOT / "launch" / "replay.launch.py"))


def start(launch, **given):
    return launch.actions(launch.DEFAULTS | {"bag": str(ROOT), "use_sim_time": "true"} | given)


def test_the_bag_plays_once_and_only_when_the_node_is_ready(launch, tmp_path):
    output, shutdown, node, recorder = start(launch, image="/c", record=str(tmp_path / "new"))
    assert config_from_parameters(node.parameters[1]).node.queue_size == 300
    assert not output.on_stderr(Mock(text=b"[INFO] [1.0] [hat_tracker]: exporting the detector"))
    (player,) = output.on_stderr(Mock(text=READY))
    assert player.cmd[:5] == ["ros2", "bag", "play", str(ROOT), "--clock"]
    assert not output.on_stderr(Mock(text=READY))

    topics = ("/hat_tracker/tracks", "/r1/hat_tracker/left/markers", "/hat_tracker/overlay", "/c")
    assert [bool(re.search(recorder.cmd[-1], one)) for one in topics] == [True, True, False, False]
    qos_file = Path(player.cmd[player.cmd.index("--qos-profile-overrides-path") + 1])
    assert yaml.safe_load(qos_file.read_text())["/c"]["reliability"] == "reliable"
    with pytest.raises(RuntimeError, match="ros2 bag play exited with status 1"):
        player.on_exit(Mock(returncode=1), Mock(is_shutdown=False))
    finish = player.on_exit(Mock(returncode=0), Mock(is_shutdown=False))[-1].event
    assert (finish.signal_number, finish.process_matcher) == (signal.SIGUSR1, node)
    assert node.on_exit(Mock(returncode=0), Mock(is_shutdown=False))[0].event.reason
    shutdown.on_shutdown()
    assert not qos_file.exists()


@pytest.mark.parametrize(
    ("given", "played"),
    [
        (
            {"image": "/a/rgb", "compressed": "true"},
            ["/a/rgb", "/a/rgb/compressed", "/a/camera_info"],
        ),
        ({"detections": "boxes"}, ["/boxes"]),
        (
            {"image": "/a/rgb/compressed", "depth": "/d"},
            ["/a/rgb/compressed", "/d", *map(camera_info_beside, ["/d", "/a/rgb/compressed"])],
        ),
        (
            {"cameras": "a,b", "image": "/a/rgb,/b/rgb"},
            ["/a/rgb", "/b/rgb", "/a/camera_info", "/b/camera_info"],
        ),
    ],
)
def test_only_the_inputs_are_played(launch, given, played):
    output, shutdown, _ = start(launch, **given)
    (player,) = output.on_stderr(Mock(text=READY))
    assert player.cmd[player.cmd.index("--topics") + 1 :] == [*played, "/tf", "/tf_static"]
    shutdown.on_shutdown()


@pytest.mark.parametrize(
    "given", [{"bag": "absent"}, {"image": ""}, {"rate": "0"}, {"record": "."}]
)
def test_a_bad_argument_is_named(launch, given):
    with pytest.raises((ValueError, OSError), match=next(iter(given))):
        start(launch, **{"image": "/c"} | given)
