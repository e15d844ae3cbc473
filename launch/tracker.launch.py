"""Start the tracker: ros2 launch hat_tracker_ros tracker.launch.py image:=/camera/image_raw."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("hat_tracker_ros"), "config", "tracker.yaml"])
    return LaunchDescription(
        [
            DeclareLaunchArgument("image", default_value="image", description="Camera topic."),
            DeclareLaunchArgument("params_file", default_value=defaults, description="Settings."),
            DeclareLaunchArgument("namespace", default_value="", description="Node namespace."),
            DeclareLaunchArgument(
                "use_sim_time", default_value="", description="true or false; overrides the file."
            ),
            OpaqueFunction(function=tracker_node),
        ]
    )


def tracker_node(context) -> list[Node]:
    params_file = Path(LaunchConfiguration("params_file").perform(context)).expanduser()
    # launch_ros would only warn, and start with the defaults.
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file: {params_file} does not exist")
    parameters = [params_file]
    if LaunchConfiguration("use_sim_time").perform(context):
        parameters.append({"use_sim_time": LaunchConfiguration("use_sim_time")})
    return [
        Node(
            package="hat_tracker_ros",
            executable="hat_tracker",
            namespace=LaunchConfiguration("namespace"),
            parameters=parameters,
            remappings=[("image", LaunchConfiguration("image"))],
            output="screen",
            on_exit=fail_with_node,
        )
    ]


def fail_with_node(event, context) -> None:
    """Make `ros2 launch` exit non-zero when the node could not start, for systemd and scripts."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"hat_tracker exited with status {event.returncode}; see its log above")
