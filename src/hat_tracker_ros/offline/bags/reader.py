"""A bag as one stream of records, over all of its files."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from rosbags.rosbag2.metadata import parse_qos

from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.offline.bags.compression import unpack_message
from hat_tracker_ros.offline.bags.records import Record, Topic
from hat_tracker_ros.offline.bags.storage import open_part
from hat_tracker_ros.offline.recordings import bag_files


class Bag:
    """Gives what can be read. `damage` says why that is not all, once the records have ended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = bag_files(path) if path.is_dir() else [path]
        self.custom_data: dict[str, str] = {}
        self._problems: dict[Path, str] = {}
        if not path.exists():
            raise InputError(f"cannot read {path}: no such file")
        self.topics = _merged(self._declared_topics() or self._found_topics())
        if self.damage and not self.topics:
            raise InputError(self.damage)

    @property
    def damage(self) -> str | None:
        return "; ".join(self._problems.values()) or None

    def records(self, names: Collection[str]) -> Iterator[Record]:
        count = 0
        for file in self.files:
            try:
                with open_part(file) as part:
                    self._check(file, part.is_whole)
                    for topic, time, data in part.records(names):
                        count += 1
                        yield Record(topic, time, data if topic.is_ros1 else unpack_message(data))
            except Exception as error:  # damaged bytes can fail in any way
                self._problems.setdefault(file, _cannot_read(file, error))
        declared = sum(topic.count for topic in self.topics if topic.name in names)
        if count < declared and not self._problems:
            problem = f"is cut short: it has {count} of the {declared} messages that it lists"
            self._problems[self.path] = f"{self.path} {problem}"

    def _check(self, file: Path, is_whole: bool) -> None:
        if not is_whole:
            self._problems[file] = f"{file} is cut short or damaged"

    def _declared_topics(self) -> list[Topic]:
        """From metadata.yaml, which saves unpacking each file. A killed recorder writes none."""
        try:
            text = (self.path / "metadata.yaml").read_bytes()
            about = yaml.safe_load(text)["rosbag2_bagfile_information"]
            files = [self.path / Path(name).name for name in about["relative_file_paths"]]
            topics = [_declared(entry) for entry in about["topics_with_message_count"]]
            self.custom_data = dict(about.get("custom_data") or {})
        except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
            return []
        if len(files) == len(self.files) and not any(file.exists() for file in files):
            return topics  # the files were renamed
        self.files = files
        return topics if any(topic.count for topic in topics) else []

    def _found_topics(self) -> Iterator[Topic]:
        for file in self.files:
            try:
                with open_part(file) as part:
                    self._check(file, part.is_whole)
                    yield from part.topics
            except Exception as error:
                self._problems[file] = _cannot_read(file, error)


def _declared(entry: dict[str, Any]) -> Topic:
    about = entry["topic_metadata"]
    qos = parse_qos(about.get("offered_qos_profiles", ""))
    return Topic(about["name"], about["type"], int(entry["message_count"]), qos=qos)


def _merged(topics: Iterable[Topic]) -> list[Topic]:
    merged: dict[tuple[str, str], Topic] = {}
    for topic in topics:
        merged.setdefault((topic.name, topic.kind), replace(topic, count=0)).count += topic.count
    return [merged[key] for key in sorted(merged)]


def _cannot_read(file: Path, error: Exception) -> str:
    return f"cannot read {file}: {getattr(error, 'strerror', None) or last_line(error)}"
