"""What the self-check said of a file on this CPU. Checking would double the time of every start."""

import json
from contextlib import suppress
from pathlib import Path

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path, read_text, short_key
from hat_tracker_ros.inference.backends import Choice

CHECK_VERSION = 2  # raise it when the check or the quantisation changes


class Verdicts:
    def __init__(self, source: Path, cache: Path, circumstances: object) -> None:
        """`circumstances` is all else that a verdict depends on."""
        status = source.stat()
        file = (source.resolve(), status.st_size, int(status.st_mtime))
        self._path = cache / "precisions" / f"{short_key(file, circumstances, CHECK_VERSION)}.json"
        self._faults: dict[str, str] = {}
        with suppress(ValueError, TypeError):  # never written, or damaged
            self._faults = dict(json.loads(read_text(self._path)))

    def fault(self, choice: Choice) -> str | None:
        """Empty if it passed, and None if it was never checked."""
        return self._faults.get(str(choice))

    def remember(self, choice: Choice, fault: str) -> None:
        self._faults[str(choice)] = fault
        with suppress(InputError, OSError), atomic_path(self._path) as partial:
            partial.write_text(json.dumps(self._faults), encoding="utf-8")
