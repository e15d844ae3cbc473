"""rosbag2's sqlite3 files. rosbags refuses one that is cut short, and overlooks a journal."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rosbags.rosbag2.metadata import parse_qos

from hat_tracker_ros.offline.bags.records import Part, Record, Topic

SQLITE_MAGIC = b"SQLite format 3\0"


@contextmanager
def sqlite_part(path: Path) -> Iterator[Part]:
    path = path.resolve()
    # A recorder that was killed leaves its last messages in the journal.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database:
        database.row_factory = sqlite3.Row
        is_whole, counts = True, Counter[int]()
        try:
            _count(database, counts)
        except sqlite3.DatabaseError:
            is_whole, counts = False, Counter()
            database.execute("PRAGMA writable_schema=ON")  # only to pass the check of the length
            with suppress(sqlite3.DatabaseError):
                _count(database, counts)
        topics = _topics(database, counts)

        def records(names: Collection[str]) -> Iterator[Record]:
            keys = ",".join(str(int(key)) for key in topics if topics[key].name in names)
            order = "timestamp" if is_whole else "id"  # the index may be lost
            query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys})"
            for key, time, data in database.execute(f"{query} ORDER BY {order}"):
                yield Record(topics[key], time, data)

        yield Part(list(topics.values()), records, is_whole)


def _count(database: sqlite3.Connection, counts: Counter[int]) -> None:
    counts.update(row[0] for row in database.execute("SELECT topic_id FROM messages"))


def _topics(database: sqlite3.Connection, counts: Counter[int]) -> dict[int, Topic]:
    definitions = {}
    with suppress(sqlite3.DatabaseError):  # the table came with Iron
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = {kind: text for kind, text in database.execute(query)}  # noqa: C416
    return {
        row["id"]: Topic(
            row["name"],
            row["type"],
            counts[row["id"]],
            definitions.get(row["type"], ""),
            parse_qos(row.get("offered_qos_profiles", "")),
        )
        for row in map(dict, database.execute("SELECT * FROM topics"))
    }
