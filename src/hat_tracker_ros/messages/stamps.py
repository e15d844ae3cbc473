"""The stamps in headers."""

from types import SimpleNamespace
from typing import Any


def stamp_seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def nanoseconds(header: Any) -> int:
    return int(header.stamp.sec * 10**9 + header.stamp.nanosec)


def plain_header(nanoseconds: int, frame_id: str) -> Any:
    """Has the fields of a header, and needs no library of messages."""
    sec, nanosec = divmod(nanoseconds, 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id)
