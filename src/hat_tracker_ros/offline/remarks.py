"""What was amiss in a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, field

_NAMES_SHOWN = 5


@dataclass
class Remarks:
    """Complete once the recording's frames have ended."""

    counts: dict[str, int] = field(default_factory=dict)  # of frames, by what befell them
    examples: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # about the whole
    damage: str | None = None  # why the results are not whole

    def add(self, fate: str, example: str, count: int = 1) -> None:
        self.counts[fate] = self.counts.get(fate, 0) + count
        self.examples.setdefault(fate, example)

    def lines(self) -> list[str]:
        return self.notes + [
            f"{count} frame{'s' * (count > 1)} {fate}, first {self.examples[fate]}"
            for fate, count in self.counts.items()
        ]


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more} more" * (more > 0)
