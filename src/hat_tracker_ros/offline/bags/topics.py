"""Choosing among a bag's topics."""

import re
from collections.abc import Callable, Collection, Iterable

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.messages.camera_info import camera_info_beside
from hat_tracker_ros.offline.bags.definitions import CAMERA_INFO, DETECTIONS, IMAGES
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.records import Topic

TRUTH_TOPIC = "/ground_truth"
_TRACKS = re.compile(r"/tracks$")
_TRUTH = re.compile(r"ground_?truth|(^|[/_])(gt|labels)($|[/_])", re.IGNORECASE)
_NO_CAMERA = re.compile(r"(?<![a-z])depth(?!ai)|compressedDepth|disparity|/overlay(/compressed)?$")


def image_topic(bag: Bag, name: str | None) -> Topic:
    def is_camera(topic: str) -> bool:
        # A raw topic goes before its compressed twin.
        raw = re.sub("/(compressed|ffmpeg)$", "", topic)
        return not (raw != topic and raw in names) and not _NO_CAMERA.search(topic)

    names = [topic.name for topic in of_kinds(bag, IMAGES)]
    return _choose(bag, IMAGES, "image", "--topic", name, is_camera)


def depth_topic(bag: Bag, name: str | None) -> Topic:
    return _choose(bag, IMAGES, "image", "--depth-topic", name)


def camera_info_topic(bag: Bag, name: str | None, image: str) -> Topic:
    names = [topic.name for topic in of_kinds(bag, [CAMERA_INFO])]
    if not name and camera_info_beside(image) in names:
        name = camera_info_beside(image)
    if names and not name:  # a lone one may still be another camera's
        raise InputError(
            f"{bag.path} has no camera_info beside {image}; "
            f"choose one with --camera-info-topic: {', '.join(names)}"
        )
    return _choose(bag, [CAMERA_INFO], "CameraInfo", "--camera-info-topic", name)


def detections_topic(bag: Bag, name: str | None) -> Topic:
    return _choose(bag, [DETECTIONS], "Detection2DArray", "--detections-topic", name, is_detector)


def results_topic(bag: Bag, name: str | None) -> Topic:
    return _choose(bag, [DETECTIONS], "Detection2DArray", "--results-topic", name, _TRACKS.search)


def truth_topic(bag: Bag, name: str | None) -> Topic:
    return _choose(bag, [DETECTIONS], "Detection2DArray", "--truth-topic", name, _TRUTH.search)


def numbered_topic(bag: Bag, name: str | None) -> Topic:
    """The topic whose messages a text file's frame numbers count."""
    if name:
        return _choose(bag, (*IMAGES, DETECTIONS), "image or detections", "--topic", name)
    found = [topic for topic in of_kinds(bag, [DETECTIONS]) if is_detector(topic.name)]
    if has_camera(bag):
        found.insert(0, image_topic(bag, None))
    if len({topic.count for topic in found}) > 1:
        raise InputError(
            f"frame numbers could count any of these topics of {bag.path}; "
            f"name the one that was tracked with --topic: {_listed(found)}"
        )
    return found[0] if found else truth_topic(bag, None)


def has_camera(bag: Bag) -> bool:
    return any(not _NO_CAMERA.search(topic.name) for topic in of_kinds(bag, IMAGES))


def is_detector(name: str) -> bool:
    return not _TRACKS.search(name) and not _TRUTH.search(name)


def of_kinds(bag: Bag, kinds: Collection[str]) -> list[Topic]:
    return [topic for topic in bag.topics if topic.kind in kinds and topic.count]


def _choose(
    bag: Bag,
    kinds: Collection[str],
    what: str,
    option: str,
    name: str | None,
    is_likely: Callable[[str], object] = bool,
) -> Topic:
    fitting = of_kinds(bag, kinds)
    if not fitting:
        damage = f" ({bag.damage})" if bag.damage else ""
        problem = f"{bag.path} has no {what} messages{damage}"
        if option == "--topic" and of_kinds(bag, [DETECTIONS]):
            problem += " (--detections --no-images tracks boxes alone)"
        raise InputError(f"{problem}; its topics are: {_listed(bag.topics) or 'none'}")
    if name:
        suffixes = ("", "/compressedDepth" if option == "--depth-topic" else "/compressed")
        for spelling in (name.strip("/") + suffix for suffix in suffixes):
            for topic in fitting:
                if topic.name.strip("/") == spelling:
                    return topic
        problem = f"{bag.path} has no {what} messages on {name}"
    else:
        likely = [topic for topic in fitting if is_likely(topic.name)] or fitting
        if len(likely) == 1:
            return likely[0]
        problem = f"{bag.path} has several {what} topics"
    raise InputError(f"{problem}; choose one with {option}: {_listed(fitting)}")


def _listed(topics: Iterable[Topic]) -> str:
    return ", ".join(f"{t.name} ({t.count} {t.kind.rpartition('/')[2]})" for t in topics)
