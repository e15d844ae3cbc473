"""Which topics each camera takes, from the remappings and the settings."""

from typing import NamedTuple

from rclpy.node import Node

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.messages.camera_info import camera_info_beside

COMPRESSED_SUFFIX = "/compressed"
_KINDS = ("image", "detections", "depth", "camera_info")


class CameraTopics(NamedTuple):
    """Names to subscribe to, before remapping; empty for what is not taken."""

    name: str
    image: str
    detections: str
    depth: str
    camera_info: str
    has_metres: bool


def under(camera: str, topic: str) -> str:
    return f"{camera}/{topic}" if camera else topic


def camera_topics(node: Node, config: Config) -> list[CameraTopics]:
    names, inputs = config.cameras.names, config.node.inputs
    if any(names) and (stray := [kind for kind in _KINDS if _is_remapped(node, kind)]):
        advice = f"remap {under(names[0], stray[0])}, or set cameras.{stray[0]}"
        raise InputError(f"{stray[0]} is remapped, but the cameras have names: {advice}")
    given = [{kind: _given(node, config, name, kind) for kind in _KINDS} for name in names]
    if inputs == "auto":
        image, detections = (any(topics[kind] for topics in given) for kind in _KINDS[:2])
        image = image or not detections
    else:
        image, detections = inputs != "detections", inputs != "image"
    cameras = []
    for name, topics in zip(names, given, strict=True):
        is_taken = {"image": image, "detections": detections, "depth": bool(topics["depth"])}
        taken = {kind: (topics[kind] or under(name, kind)) * is_taken[kind] for kind in is_taken}
        if image and config.node.compressed:
            # Remapping `image` does not remap `image/compressed`.
            resolved = node.resolve_topic_name(taken["image"])
            taken["image"] = resolved.removesuffix(COMPRESSED_SUFFIX) + COMPRESSED_SUFFIX
        info = topics["camera_info"]
        if not info and (beside := taken["image"] or taken["depth"]):
            info = camera_info_beside(node.resolve_topic_name(beside))
        has_metres = bool(taken["depth"] or config.depth.target_frame)
        info = info or under(name, "camera_info") * has_metres
        cameras.append(CameraTopics(name, **taken, camera_info=info, has_metres=has_metres))
    return cameras


def published_topics(node: Node, *types: str) -> list[str]:
    """Those that have a publisher other than this node."""
    return [
        name
        for name, kinds in node.get_topic_names_and_types()
        if set(types) & set(kinds) and node.count_publishers(name)
        if not name.startswith(f"{node.get_fully_qualified_name()}/")
    ]


def _given(node: Node, config: Config, camera: str, kind: str) -> str:
    if _is_remapped(node, under(camera, kind)):
        return under(camera, kind)
    topic = config.cameras.topic(kind, camera)
    try:
        return topic and node.resolve_topic_name(topic, only_expand=True)
    except RuntimeError:  # rcl's error has no class that rclpy exports
        raise InputError(f"cameras.{kind} holds {topic!r}, which is not a topic name") from None


def _is_remapped(node: Node, name: str) -> bool:
    return bool(node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True))
