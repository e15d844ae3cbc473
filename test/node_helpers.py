import itertools
import sys
from pathlib import Path

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from local_ros import detections_message

# The real node, whose detector obeys a file: see faulty_node.py.
FAULTY_NODE = [sys.executable, str(Path(__file__).with_name("faulty_node.py"))]
# A real detector that takes little time.
QUICK = ["detector.input_size=320"]
# With a queue, each image is detected, so that its answer does not depend on timing.
EVERY_FRAME = ["node.queue_size=2"]


def ids(answer):
    return {detection.id for detection in answer.detections}


def walkers(stamp, *lefts, name="person", score=0.9):
    return detections_message([((x, 100, x + 50, 250), name, score) for x in lefts], stamp)


def repeating(rig, make_message, start, publisher=None):
    """A `feed` for `rig.says`, which publishes `make_message(stamp)` with rising stamps."""
    stamps = itertools.count(start, 0.1)
    return lambda: (publisher or rig.camera).publish(make_message(next(stamps)))


def change_state(rig, label):
    return rig.call(ChangeState, "change_state", transition=Transition(label=label)).success


def set_parameter(rig, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return rig.call(SetParameters, "set_parameters", parameters=parameters).results[0]
