"""The command reads a parameter file as the node does."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("hat_tracker_ros.msg", reason="needs ROS 2 and the built package: scripts/test")

import rclpy

from hat_tracker_ros.config_file import NODE_NAME, config_from_parameters, load_config
from hat_tracker_ros.errors import InputError
from local_ros import confine_to_loopback

VALUES = {
    "tracker.hat_history": ["30", "010", "0x20", "'12'", "+7", "1e1"],
    "tracker.max_lost_seconds": ["3", "1e-1", ".5", "2.", '"4"', "1:30"],
    "tracker.camera_motion": ["false", "N", "on", "Yes", "'no'", "0"],
    "detector.classes": ["[a, b]", "person", "[007]", "[y]", "['y']", "[1.50]"],
    "depth.target_frame": ["odom", "null", "~", "'on'", "2001-01-01"],
}
SETTING = st.sampled_from([(name, value) for name in VALUES for value in VALUES[name]])
NODES = ["/**", NODE_NAME, f"/{NODE_NAME}", "camera"]
# A setting is dotted or nested, and may be indented one level too little.
LINES = st.lists(
    st.tuples(SETTING, st.booleans(), st.sampled_from([4] * 12 + [2])), min_size=1, max_size=4
)


def written(blocks):
    lines = []
    for node, settings_of_node in blocks:
        lines += [f"{json.dumps(node)}:", "  ros__parameters:", "    node.queue_size: 1"]
        for (name, value), is_nested, indent in sorted(settings_of_node, key=lambda one: -one[2]):
            key = name.replace(".", f":\n{' ' * indent}  ") if is_nested else name
            lines.append(f"{' ' * indent}{key}: {value}")
    return "\n".join(lines)


def by_rclpy(path, context):
    try:
        node = rclpy.create_node(
            NODE_NAME,
            context=context,
            cli_args=["--ros-args", "--params-file", str(path)],
            automatically_declare_parameters_from_overrides=True,
            start_parameter_services=False,
            enable_rosout=False,
        )
    except Exception:  # rcl's errors have no class that rclpy exports
        return None
    values = {name: one.value for name, one in node.get_parameters_by_prefix("").items()}
    node.destroy_node()
    return unless_refused(config_from_parameters, values)


def unless_refused(read, given):
    try:
        return read(given)
    except InputError:
        return None


@pytest.fixture(scope="module")
def context():
    confine_to_loopback()
    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield context
    context.shutdown()


@pytest.mark.slow
@settings(max_examples=300)
@given(
    first=LINES,
    more=st.lists(st.tuples(st.sampled_from(NODES), LINES), max_size=3),
    node=st.sampled_from(NODES[:3]),
)
def test_both_give_the_same_settings_or_both_refuse(first, more, node, context, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "parameters.yaml"
    path.write_text(written([(node, first), *more]))
    assert unless_refused(load_config, path) == by_rclpy(path, context)
