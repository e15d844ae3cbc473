"""Play a bag into the node: ros2 launch hat_tracker_ros replay.launch.py bag:=BAG image:=TOPIC."""

import json
import re
import runpy
import signal
import tempfile
from pathlib import Path
from types import SimpleNamespace

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetLaunchConfiguration,
)
from launch.event_handlers import OnProcessIO, OnShutdown
from launch.events import Shutdown, matches_action
from launch.events.process import SignalProcess
from launch.substitutions import LaunchConfiguration

# Launch files are no modules, so this is how one shares another's functions.
tracker = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("tracker.launch.py"))))

ARGUMENTS = {
    "bag": "The ROS 2 bag to play.",
    "rate": "How fast to play it; 1 is as it was recorded.",
    "record": "A new folder to record the tracker's topics in.",
    **{name: text for name, text in tracker.ARGUMENTS.items() if name != "use_sim_time"},
}
DEFAULTS = {"rate": "1", "queue_size": "300"}
INPUTS = ("image", "detections", "depth", "camera_info")
RESULTS = "/hat_tracker/(.+/)?(tracks(_3d)?|events|track_states|markers|obstacles|target(_pose)?)$"
READY = re.compile(rb"tracking .+ -> ")  # the node's log line, once its models are loaded
MATCHING_SECONDS = 3  # for the node and the recorder to find the publishers
# A camera that was recorded as best effort would be played so, and lose frames.
RELIABLE = {"reliability": "reliable", "history": "keep_last", "depth": 100}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=DEFAULTS.get(name, ""), description=text)
        for name, text in ARGUMENTS.items()
    ]
    simulated = SetLaunchConfiguration("use_sim_time", "true")
    return LaunchDescription([*declarations, simulated, OpaqueFunction(function=actions)])


def actions(context) -> list:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    check(given)
    scratch = tempfile.TemporaryDirectory(prefix="hat-tracker-")
    node, *others = tracker.nodes(context, on_exit=end_with_node)
    # On this signal the node works off its queue, and exits.
    finish = SignalProcess(signal_number=signal.SIGUSR1, process_matcher=matches_action(node))
    waiting = [player(given, Path(scratch.name) / "qos.yaml", EmitEvent(event=finish))]

    def on_output(event) -> list | None:
        return [waiting.pop()] if waiting and READY.search(event.text) else None

    handlers = [
        OnProcessIO(on_stdout=on_output, on_stderr=on_output),
        OnShutdown(on_shutdown=lambda *_: scratch.cleanup()),
    ]
    result = [*map(RegisterEventHandler, handlers), node, *others]
    if given["record"]:
        folder = str(Path(given["record"]).expanduser())
        result.append(bag_command("record", "--output", folder, "--regex", RESULTS))
    return result


def end_with_node(event, context) -> list | None:
    tracker.fail_with_node(event, context)
    return None if context.is_shutdown else [EmitEvent(event=Shutdown(reason="the replay is over"))]


def check(given: dict[str, str]) -> None:
    if not given["bag"] or not Path(given["bag"]).expanduser().exists():
        raise FileNotFoundError(f"bag must name a ROS 2 bag, got {given['bag']!r}")
    if not given["image"] and not given["detections"]:
        raise ValueError("set image:=TOPIC or detections:=TOPIC; `ros2 bag info` lists the topics")
    if not re.fullmatch(r"\d*\.?\d+", given["rate"]) or not float(given["rate"]):
        raise ValueError(f"rate must be a number above 0, got {given['rate']}")
    if given["record"] and Path(given["record"]).expanduser().exists():
        raise FileExistsError(f"record: {given['record']} exists already")


def player(given: dict[str, str], qos_file: Path, at_end: EmitEvent) -> ExecuteProcess:
    """Plays only the inputs, since the bag may hold an earlier run's tracks and its own /clock."""
    topics = {name: [one for one in tracker.items(given[name]) if one] for name in INPUTS}
    # The depth's own calibration shows whether it is aligned.
    beside = topics["depth"] + topics["image"] * (not topics["camera_info"])
    last_part = r"[^/]*(/compressed(Depth)?)?$"
    topics["camera_info"] += [re.sub(last_part, "camera_info", one, count=1) for one in beside]
    # The parameter file may ask for the compressed form too.
    if tracker.is_on("compressed", given) or (given["params_file"] and not given["compressed"]):
        topics["image"] += [
            f"{one}/compressed" for one in topics["image"] if "/compressed" not in one
        ]
    names = list(dict.fromkeys("/" + one.lstrip("/") for of in topics.values() for one in of))
    streams = [name for name in names if not name.endswith("camera_info")]  # that may be latched
    qos_file.write_text(json.dumps(dict.fromkeys(streams, RELIABLE)))  # JSON is YAML
    return bag_command(
        "play",
        str(Path(given["bag"]).expanduser()),
        *("--clock", "100", "--rate", given["rate"], "--delay", str(MATCHING_SECONDS)),
        *("--wait-for-all-acked", "10000", "--disable-keyboard-controls"),
        *("--qos-profile-overrides-path", str(qos_file), "--topics", *names, "/tf", "/tf_static"),
        at_end=at_end,
    )


def bag_command(verb: str, *arguments: str, at_end: EmitEvent | None = None) -> ExecuteProcess:
    def on_exit(event, context) -> list | None:
        if context.is_shutdown:
            return None
        if event.returncode:
            raise RuntimeError(f"ros2 bag {verb} exited with status {event.returncode}")
        return at_end and [LogInfo(msg="The bag has ended; finishing its last frames."), at_end]

    return ExecuteProcess(cmd=["ros2", "bag", verb, *arguments], output="screen", on_exit=on_exit)
