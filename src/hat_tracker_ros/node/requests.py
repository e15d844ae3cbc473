"""Refusing a request that rclpy cannot serve, where it would end the node."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node

from hat_tracker_ros.errors import first_line


def guard_services(node: Node) -> None:
    """rclpy raises on a lifecycle transition that is not valid now, and on some parameters."""
    for service in node.services:
        service.callback = partial(_guarded, node, service.srv_name, service.callback)


def _guarded(node: Node, name: str, serve: Callable[..., Any], request: Any, response: Any) -> Any:
    try:
        return serve(request, response)
    except Exception as error:
        node.get_logger().warning(f"refused a request to {name}: {first_line(error)}")
        refusal = SetParametersResult(successful=False, reason=first_line(error))
        if hasattr(response, "results"):
            response.results += [refusal] * (len(request.parameters) - len(response.results))
        elif isinstance(getattr(response, "result", None), SetParametersResult):
            response.result = refusal
        return response  # whose `success` is false
