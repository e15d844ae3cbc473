"""Settings from a ROS parameter file and from KEY=VALUE arguments."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import read_text

NODE_NAME = "hat_tracker"
_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


def load_config(path: Path | None = None, assignments: Iterable[str] = ()) -> Config:
    values = _read_parameter_file(path) if path else {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, got {assignment!r}")
        values[name.strip()] = _parse_value(text.strip())
    return config_from_parameters(values)


def config_from_parameters(values: Mapping[str, Any]) -> Config:
    return Config.from_flat({name: values[name] for name in values if is_ours(name)})


def is_ours(parameter_name: str) -> bool:
    return parameter_name.split(".")[0] not in _OWNED_BY_ROS


def _parse_value(text: str) -> str | list[str]:
    """Leave the typing to the setting, so that paths and `*` need no YAML quoting."""
    if text.startswith("[") and text.endswith("]"):
        return [item.strip(" \"'") for item in text[1:-1].split(",") if item.strip()]
    return text


def _read_parameter_file(path: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    values: dict[str, Any] = {}
    for name, value in _flatten(document).items():
        node, marker, parameter = name.partition(".ros__parameters.")
        if marker and node.replace(".", "/").split("/")[-1] in ("**", "*", NODE_NAME):
            values[parameter] = value
    if not values:
        raise InputError(f"{path} has no settings under `/**:` and then `ros__parameters:`")
    return values


def _flatten(tree: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(tree, dict):
        return {prefix[:-1]: tree}
    return {
        name: value
        for key, branch in tree.items()
        for name, value in _flatten(branch, f"{prefix}{key}.").items()
    }
