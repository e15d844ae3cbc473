"""The `hat_tracker` executable."""

import contextlib
import logging
import math
import os
import signal
import sys
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.node.tracker_node import TrackerNode

_SETTLE_SECONDS = 1.0  # longer than a frame waits for its image or its depth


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


class StopRequest:
    """Ctrl-C and SIGTERM as a flag, since rclpy's bindings turn an exception into another.

    SIGUSR1 says that the input has ended: the node stops once it has worked off its queue.
    """

    def __init__(self) -> None:
        self.is_set = False
        self.interrupts = False  # while loading, which can take minutes
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)
        self.input_ended_at = math.inf
        signal.signal(signal.SIGUSR1, lambda *_: setattr(self, "input_ended_at", time.monotonic()))

    def _handle(self, *_: object) -> None:
        self.is_set = True
        if self.interrupts:
            self.interrupts = False
            raise KeyboardInterrupt


def run(node: TrackerNode, stop: StopRequest) -> int:
    with contextlib.suppress(KeyboardInterrupt):
        stop.interrupts = True
        has_started = not stop.is_set and start(node)
        stop.interrupts = False
        if not has_started and not stop.is_set:
            return 1
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set:
        executor.spin_once(timeout_sec=0.2)
        if time.monotonic() - stop.input_ended_at > _SETTLE_SECONDS < node.idle_seconds:
            return 0
    node.end_tracks()
    return 0


def main() -> int:
    stop = StopRequest()
    # rclpy's own handlers would shut the context down under the worker's feet.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = TrackerNode()
    library_log = logging.getLogger("hat_tracker_ros")
    library_log.setLevel(logging.INFO)
    library_log.addHandler(RosLogHandler(node))
    try:
        status = run(node, stop)
    finally:
        node.destroy_node()
        rclpy.shutdown()
    if node.has_hung_worker:
        os._exit(status)  # tearing the interpreter down under a running engine would crash
    return status


if __name__ == "__main__":
    sys.exit(main())
