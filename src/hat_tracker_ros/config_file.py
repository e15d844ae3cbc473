"""Settings from a ROS parameter file and from KEY=VALUE arguments."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import read_text

NODE_NAME = "hat_tracker"
_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")
_MARKER = "ros__parameters"
_MAX_ENTRIES = 100_000  # aliases can make a small file hold any number

_log = logging.getLogger(__name__)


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
    """By rcl's rules, from YAML's nodes: loading would drop a repeated key, which rcl merges."""
    by_node: dict[str, dict[str, list[Any]]] = {}
    strays, used = dict[yaml.Node, list[str]](), set[yaml.Node]()  # an alias may use a stray
    try:
        documents = list(yaml.compose_all(read_text(path), yaml.SafeLoader))
        entries = (entry for document in documents for entry in _entries(document, []))
        for count, (keys, value) in enumerate(entries):
            if count > _MAX_ENTRIES:
                raise InputError(f"{path} is over the limit of {_MAX_ENTRIES:,} settings")
            if _MARKER not in keys[1:-1]:
                strays.setdefault(value, keys)
                continue
            used.add(value)
            at = keys.index(_MARKER, 1)
            node = "/".join(key.strip("/") for key in keys[:at])
            if node.split("/")[-1] in ("**", "*", NODE_NAME):
                given = by_node.setdefault(node, {}).setdefault(".".join(keys[at + 1 :]), [])
                if given and len(keys) == at + 2:
                    given[0] = min(_typed(value), given[0], key=_rank)
                else:
                    given.append(_typed(value))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not by_node:
        raise InputError(f"{path} has no settings under `/**:` and then `{_MARKER}:`")
    for value, keys in strays.items():
        if value not in used:
            problem = f"`{'.'.join(keys)}` is not under `{_MARKER}:`; check its indentation"
            raise InputError(f"{path}, line {value.start_mark.line + 1}: {problem}")
    if len(namespaces := {node.rpartition("/")[0] for node in by_node} - {"", "*", "**"}) > 1:
        _log.warning("%s: the settings of %s are all used", path, " and ".join(sorted(namespaces)))
    return {name: given[-1] for values in by_node.values() for name, given in values.items()}


def _entries(node: yaml.Node, keys: list[str]) -> Iterator[tuple[list[str], yaml.Node]]:
    """Each value with the keys that lead to it, in the file's order."""
    if not isinstance(node, yaml.MappingNode):
        if keys:
            yield keys, node
        return
    yaml.constructor.SafeConstructor().flatten_mapping(node)  # `<<`
    for key, value in node.value:
        yield from _entries(value, [*keys, key.value if key.id == "scalar" else key.id])


def _rank(value: Any) -> tuple[bool, int]:
    """A dotted name that comes again replaces its value in rcl only if the type ranks as low."""
    item = value[0] if isinstance(value, list) and value else value
    kinds = (bool, int, float, str)
    return isinstance(value, list), kinds.index(type(item)) if type(item) in kinds else 0


def _typed(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_typed(item) if item.id == "scalar" else item.id for item in node.value]
    assert isinstance(node, yaml.ScalarNode)
    text: str = node.value
    if node.style in ("'", '"'):
        return text
    for truth, words in ((True, ("y", "yes", "true", "on")), (False, ("n", "no", "false", "off"))):
        if text.lower() in words and text in (text.lower(), text.upper(), text.title()):
            return truth
    if whole := re.fullmatch(r"[+-]?(0[xX][0-9a-fA-F]+|(0[0-7]*)|[1-9][0-9]{0,17})", text):
        return int(text, 8 if whole[2] else 0)
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", text):
        return float(text)
    return text or None
