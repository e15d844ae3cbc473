"""The `hat_tracker` executable."""

import logging
import os
import signal
import sys
import threading

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.node.tracker_node import TrackerNode

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class RosLogHandler(logging.Handler):
    """Carries the library's messages, such as download notices, into the node's log."""

    def __init__(self, node: TrackerNode) -> None:
        super().__init__()
        self._node, self._logger = node, node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._node.latest_notice = record.getMessage()
        if record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


def start(node: TrackerNode) -> bool:
    try:
        if not node.settings.config().node.autostart:
            return True
    except InputError as error:
        node.get_logger().error(str(error))
        return False
    transitions = (node.trigger_configure, node.trigger_activate)
    return all(trigger() == TransitionCallbackReturn.SUCCESS for trigger in transitions)


def spin(node: TrackerNode) -> None:
    # A flag, since an exception raised inside rclpy's bindings comes out as another error.
    stop = threading.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set():
        executor.spin_once(timeout_sec=0.2)


def main() -> int:
    # rclpy's own handlers would shut the context down under the worker's feet.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    node = TrackerNode()
    library_log = logging.getLogger("hat_tracker_ros")
    library_log.setLevel(logging.INFO)
    library_log.addHandler(RosLogHandler(node))
    try:
        if not start(node):
            return 1
        spin(node)
    except KeyboardInterrupt:
        pass
    finally:
        node.destroy_node()
        rclpy.shutdown()
    if node.has_hung_worker:
        os._exit(0)  # tearing the interpreter down under a running engine would crash
    return 0


if __name__ == "__main__":
    sys.exit(main())
