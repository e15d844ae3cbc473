"""Reports to `/diagnostics` and the log."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from hat_tracker_ros.node.health import Report

_REPEAT_SECONDS = 10.0


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def publish(self, report: Report) -> None:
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
        if report.level != "OK":
            self._node.get_logger().warning(report.message, throttle_duration_sec=_REPEAT_SECONDS)
