"""Fast DDS's shared memory, through which nothing passes between two users of one computer."""

import os
from contextlib import suppress
from pathlib import Path

FOLDER = Path("/dev/shm")
_PORT_FILES = ("fastrtps_port*", "fastdds_port*")  # up to Jazzy, and from Kilted on


def explain_other_users() -> str | None:
    owners = set()
    for path in (path for pattern in _PORT_FILES for path in FOLDER.glob(pattern)):
        with suppress(OSError):  # its process has just ended
            owners.add(path.stat().st_uid)
    if not (others := sorted(owners - {os.geteuid()})):
        return None
    return (
        f"this node runs as user {os.geteuid()}, and other ROS nodes here as user "
        f"{' and '.join(map(str, others))}. Fast DDS's shared memory passes nothing between users: "
        f"run it as the publisher's user (docker run --user {others[-1]})"
    )
