"""The settings as ROS parameters."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from hat_tracker_ros.config import LIVE_SETTINGS, Config, allowed_range, settings
from hat_tracker_ros.config_file import config_from_parameters, is_ours
from hat_tracker_ros.errors import InputError


class Parameters:
    """Needs a node that declares all its overrides, so that misspelt ones are seen and refused."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.user: Callable[[Config], None] | None = None  # takes changes while configured
        for name, field in settings():
            # Dynamic typing lets `30` stand for 30.0; the settings' own checks take over.
            descriptor = ParameterDescriptor(
                description=field.description,
                additional_constraints=allowed_range(field),
                dynamic_typing=True,
            )
            if node.has_parameter(name):
                node.set_descriptor(name, descriptor)
            else:
                default = list(field.default) if isinstance(field.default, tuple) else field.default
                node.declare_parameter(name, default, descriptor)
        node.add_on_set_parameters_callback(self._check)

    def config(self, changes: dict[str, Any] | None = None) -> Config:
        current = self._node.get_parameters_by_prefix("")
        values = {name: parameter.value for name, parameter in current.items()}
        return config_from_parameters(values | (changes or {}))

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {change.name: change.value for change in parameters if is_ours(change.name)}
        try:
            self._apply(changes)
        except InputError as error:
            # Before configure, another setting's fault must not block this one's repair.
            is_unknown = bool(changes.keys() - dict(settings()).keys())
            if self.user or is_unknown or str(error).split()[0] in changes:
                return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, changes: dict[str, Any]) -> None:
        config = self.config(changes)
        if self.user:
            before, after = (one.model_dump() for one in (self.config(), config))
            names = (name.split(".") for name in sorted(set(changes) - LIVE_SETTINGS))
            if fixed := [f"{a}.{b}" for a, b in names if before[a][b] != after[a][b]]:
                advice = "deactivate and clean up the node first"
                raise InputError(f"{fixed[0]} is read at configure: {advice}")
            self.user(config)
