"""Tracks in metres, from a second pass over the bag that keeps pace with the frames."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from hat_tracker_ros.config import DepthConfig
from hat_tracker_ros.errors import FrameError, InputError
from hat_tracker_ros.frame import Result
from hat_tracker_ros.offline.background import read_ahead
from hat_tracker_ros.offline.bags import topics, transforms
from hat_tracker_ros.offline.bags.decoding import decode
from hat_tracker_ros.offline.bags.reader import Bag
from hat_tracker_ros.offline.bags.records import Record
from hat_tracker_ros.offline.frames import Locate, Selection, Source
from hat_tracker_ros.stream.calibration import DepthTopics
from hat_tracker_ros.stream.locator import PATIENCE, Locator


class DepthReading:
    def __init__(
        self, bag: Bag, image: str, selection: Selection, config: DepthConfig, source: Source
    ) -> None:
        """`image` is the image topic, or empty with detections alone."""
        depth = topics.depth_topic(bag, selection.depth_topic).name if selection.depth_topic else ""
        info = topics.camera_info_topic(bag, selection.camera_info_topic, image or depth).name
        self._bag, self._remarks, self._topics = (
            bag,
            source.remarks,
            DepthTopics(image, depth, info),
        )
        recorded = {topic.name for topic in bag.topics if topic.count}
        if config.target_frame and not recorded & set(transforms.TOPICS):
            raise InputError(f"depth.target_frame needs /tf or /tf_static; {bag.path} has none")
        self._awaited = {info, self._topics.depth_info} & recorded  # the calibrations
        # A camera's own frames are linked by fixed transforms.
        self._names = {depth, *self._awaited, "/tf_static"}
        self._names |= {"/tf"} if config.target_frame else set()
        self._transforms = transforms.Transforms()
        self._locator = Locator(
            config, self._topics, self._transforms.lookup, 0, source.class_names
        )

    @contextmanager
    def open(self) -> Iterator[Locate]:
        with closing(read_ahead(self._bag.records(self._names))) as self._records:
            self._next = next(self._records, None)
            yield self._locate

    def _locate(self, result: Result) -> Result:
        """Reads on only as far as the node would wait."""
        frame, recorded = result.frame, result.frame.arrival
        self._locator.add_result(result, 0)
        while self._take_until(recorded):
            pass
        while not (ready := [] if self._awaited else list(self._locator.release(0))):
            if not self._take_until(recorded + PATIENCE * 1e9):
                ready = list(self._locator.release(math.inf))
                break
        located = ready[0].located
        if not located or located.measured is None or self._locator.problem:
            problem = self._locator.problem or "its depth or transform is missing"
            advice = problem.replace("camera_info:=TOPIC", "--camera-info-topic")
            self._remarks.add("without depth", f"frame {frame.number}: {advice}")
        return self._locator.calibration.with_bearing(result._replace(located=located))

    def _take_until(self, time: float) -> bool:
        """Take the next record, if it was recorded by then."""
        if self._next is None or self._next.time > time:
            return False
        with suppress(FrameError):  # its frame is then counted as one without depth
            self._take(self._next)
        self._next = next(self._records, None)
        return True

    def _take(self, record: Record) -> None:
        name, message = record.topic.name, decode(record)
        if name == self._topics.depth:
            self._locator.add_depth(message)
        elif name == self._topics.camera_info:
            self._locator.calibration.info = message
        elif name == self._topics.depth_info:
            self._locator.calibration.depth_info = message
        else:
            self._transforms.add(name, message)
        self._awaited.discard(name)
