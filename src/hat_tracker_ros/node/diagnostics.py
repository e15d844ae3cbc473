"""Reports to `/diagnostics` and the log."""

import threading
import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from hat_tracker_ros.node.health import Report

_PERIOD_SECONDS = 1.0
_REPEAT_SECONDS = 10.0


class Diagnostics:
    """On a thread, to keep talking while models load or simulated time stands still."""

    def __init__(self, node: Node, make_report: Callable[[], Report]) -> None:
        self._node = node
        self._make_report = make_report
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged_at: dict[str, float] = {}  # by level
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="diagnostics", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(_PERIOD_SECONDS):
            report = self._make_report()
            self._publish(report)
            self._log(report)

    def _publish(self, report: Report) -> None:
        status = DiagnosticStatus(
            level=getattr(DiagnosticStatus, report.level),
            name=f"{self._node.get_fully_qualified_name()[1:]}: tracking",
            message=report.message,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in report.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _log(self, report: Report) -> None:
        now = time.monotonic()
        is_due = now - self._logged_at.get(report.level, float("-inf")) > _REPEAT_SECONDS
        if report.level != "OK" and is_due:
            self._logged_at[report.level] = now
            if report.level == "ERROR":
                self._node.get_logger().error(report.message)
            else:
                self._node.get_logger().warning(report.message)
