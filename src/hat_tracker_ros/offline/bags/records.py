"""What every kind of bag file holds."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rosbags.interfaces import Qos


@dataclass
class Topic:
    name: str
    kind: str  # such as sensor_msgs/msg/Image
    count: int = 0
    definition: str = ""  # empty where the bag embeds none
    qos: Sequence[Qos] = ()
    is_ros1: bool = False


class Record(NamedTuple):
    topic: Topic
    time: int  # when it was recorded, in nanoseconds
    data: bytes | memoryview


class Part(NamedTuple):
    """One open file of a bag."""

    topics: list[Topic]
    records: Callable[[Collection[str]], Iterator[Record]]  # of the topics with these names
    is_whole: bool = True
