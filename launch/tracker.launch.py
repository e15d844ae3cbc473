"""Start the tracker: ros2 launch hat_tracker_ros tracker.launch.py image:=/camera/image_raw."""

import os
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

# An argument that is left empty leaves the matter to the parameter file.
ARGUMENTS = {
    "image": "The camera topic. Without this and detections, it is `image`.",
    "compressed": "true: take the camera topic's /compressed form.",
    "detections": "Another detector's Detection2DArray topic; the node then only tracks.",
    "model": "The detector: a preset such as yolox-nano, a hub name, a folder or an ONNX file.",
    "embedder": "The appearance model, such as person-reid, or none.",
    "classes": "The classes to track, with commas, such as person,dog.",
    "depth": "Depth that is aligned to the image, raw or ending in /compressedDepth.",
    "camera_info": "The calibration. Without this, it is found beside the image.",
    "target_frame": "The tf frame of the tracks in metres, such as odom.",
    "cameras": "Names of several cameras, with commas; the topics then have commas too.",
    "queue_size": "Above 1: detect every frame, and let this many wait; see node.queue_size.",
    "params_file": "Settings; it need only hold what it changes.",
    "namespace": "The node's namespace.",
    "use_sim_time": "true: take the time from /clock.",
    "rviz": "true: show the overlay and the markers in RViz.",
}
SWITCHES = {"compressed": "node.compressed", "use_sim_time": "use_sim_time"}
TEXTS = {
    "model": "detector.model",
    "embedder": "embedder.model",
    "target_frame": "depth.target_frame",
}
LISTS = {
    "classes": "detector.classes",
    "cameras": "cameras.names",
    **{name: f"cameras.{name}" for name in ("image", "detections", "depth", "camera_info")},
}
INPUTS = {("image",): "image", ("detections",): "detections", ("image", "detections"): "both"}
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def nodes(context, on_exit=None) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    config = Path(FindPackageShare("hat_tracker_ros").perform(context)) / "config"
    params_file = Path(given["params_file"] or config / "tracker.yaml").expanduser()
    # launch_ros would only warn, and start with the defaults.
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file: {params_file} does not exist")
    overrides = settings(given)
    has_profile = any(os.environ.get(name) for name in PROFILE_VARIABLES)
    # Releases are named in alphabetical order. Jazzy knows only the old name; Kilted warns of it.
    variable = PROFILE_VARIABLES[os.environ.get("ROS_DISTRO", "") >= "kilted"]
    environment = {} if has_profile else {variable: str(config / "large_images.xml")}
    result = [
        Node(
            package="hat_tracker_ros",
            executable="hat_tracker",
            namespace=given["namespace"],
            parameters=[params_file, overrides] if overrides else [params_file],
            additional_env=environment,
            output="screen",
            on_exit=on_exit or fail_with_node,
        )
    ]
    if is_on("rviz", given):
        # Raises now, before the node has started, if RViz is not installed.
        FindPackageShare("rviz2").perform(context)
        result.append(rviz(given, config / "tracker.rviz"))
    return result


def settings(given: dict[str, str]) -> dict[str, object]:
    result = {SWITCHES[name]: is_on(name, given) for name in SWITCHES if given[name]}
    result |= {TEXTS[name]: given[name] for name in TEXTS if given[name]}
    result |= {LISTS[name]: items(given[name]) for name in LISTS if given[name]}
    if inputs := tuple(name for name in ("image", "detections") if given[name]):
        result["node.inputs"] = INPUTS[inputs]
    if given["queue_size"]:
        if not given["queue_size"].isdecimal():
            raise ValueError(f"queue_size must be a whole number, got {given['queue_size']}")
        result["node.queue_size"] = int(given["queue_size"])
    return result


def rviz(given: dict[str, str], display_config: Path) -> Node:
    fixed_frame = ["--fixed-frame", given["target_frame"]] if given["target_frame"] else []
    camera = items(given["cameras"])[0]
    shown = ("overlay", "markers") if camera else ()
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["--display-config", str(display_config), *fixed_frame],
        parameters=[{"use_sim_time": is_on("use_sim_time", given)}],
        remappings=[(f"hat_tracker/{name}", f"hat_tracker/{camera}/{name}") for name in shown],
    )


def items(text: str) -> list[str]:
    """From `a,b`, or `[a, b]` as lists are written elsewhere in ROS."""
    return [item.strip(" \"'") for item in text.strip("[] ").split(",")]


def is_on(name: str, given: dict[str, str]) -> bool:
    value = given[name].lower()
    if value not in ("true", "1", "false", "0", ""):
        raise ValueError(f"{name} must be true or false, got {given[name]}")
    return value in ("true", "1")


def fail_with_node(event, context) -> None:
    """Make `ros2 launch` exit non-zero when the node could not start, for systemd and scripts."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"hat_tracker exited with status {event.returncode}; see its log above")
