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

    def __init__(self, node: Node, make_reports: Callable[[], dict[str, Report]]) -> None:
        """The reports are by camera name, which is empty for the only camera or the whole node."""
        self._node = node
        self._make_reports = make_reports
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged_at: dict[tuple[str, str], float] = {}  # by camera and level
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="diagnostics", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(_PERIOD_SECONDS):
            reports = self._make_reports().items()
            message = DiagnosticArray(status=[self._status(*named) for named in reports])
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._publisher.publish(message)
            for named in reports:
                self._log(*named)

    def _status(self, camera: str, report: Report) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=getattr(DiagnosticStatus, report.level),
            name=f"{self._node.get_fully_qualified_name()[1:]}: {camera or 'tracking'}",
            message=report.message,
            hardware_id="none",
            values=[KeyValue(key=key, value=str(value)) for key, value in report.values.items()],
        )

    def _log(self, camera: str, report: Report) -> None:
        now, kind = time.monotonic(), (camera, report.level)
        is_due = now - self._logged_at.get(kind, float("-inf")) > _REPEAT_SECONDS
        if report.level != "OK" and is_due:
            self._logged_at[kind] = now
            text = f"{camera}: {report.message}" if camera else report.message
            if report.level == "ERROR":
                self._node.get_logger().error(text)
            else:
                self._node.get_logger().warning(text)
