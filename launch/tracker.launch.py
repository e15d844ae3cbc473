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
    "params_file": "Settings; it need only hold what it changes.",
    "namespace": "The node's namespace.",
    "use_sim_time": "true: take the time from /clock.",
    "rviz": "true: show the overlay in RViz.",
}
SWITCHES = {"compressed": "node.compressed", "use_sim_time": "use_sim_time"}
INPUTS = {("image",): "image", ("detections",): "detections", ("image", "detections"): "both"}
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def nodes(context) -> list[Node]:
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    config = Path(FindPackageShare("hat_tracker_ros").perform(context)) / "config"
    params_file = Path(given["params_file"] or config / "tracker.yaml").expanduser()
    # launch_ros would only warn, and start with the defaults.
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file: {params_file} does not exist")
    topics = {name: given[name] for name in ("image", "detections") if given[name]}
    overrides = {SWITCHES[name]: is_on(name, given) for name in SWITCHES if given[name]}
    if topics:
        overrides["node.inputs"] = INPUTS[tuple(topics)]
    has_profile = any(os.environ.get(name) for name in PROFILE_VARIABLES)
    environment = {} if has_profile else {PROFILE_VARIABLES[0]: str(config / "large_images.xml")}
    result = [
        Node(
            package="hat_tracker_ros",
            executable="hat_tracker",
            namespace=given["namespace"],
            parameters=[params_file, overrides] if overrides else [params_file],
            remappings=list(topics.items()),
            additional_env=environment,
            output="screen",
            on_exit=fail_with_node,
        )
    ]
    if is_on("rviz", given):
        result.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"],
                arguments=["--display-config", str(config / "tracker.rviz")],
                parameters=[{"use_sim_time": is_on("use_sim_time", given)}],
            )
        )
    return result


def is_on(name: str, given: dict[str, str]) -> bool:
    value = given[name].lower()
    if value not in ("true", "1", "false", "0", ""):
        raise ValueError(f"{name} must be true or false, got {given[name]}")
    return value in ("true", "1")


def fail_with_node(event, context) -> None:
    """Make `ros2 launch` exit non-zero when the node could not start, for systemd and scripts."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"hat_tracker exited with status {event.returncode}; see its log above")
