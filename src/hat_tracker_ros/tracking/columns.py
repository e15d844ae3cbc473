"""Records that hold an array for each column."""

from typing import TypeVar

import numpy as np

from hat_tracker_ros.tracking.boxes import Indices, Mask

Same = TypeVar("Same", bound="Columns")


class Columns:
    """Its rows can be counted, picked and joined. Attributes that are no arrays are passed on."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self: Same, rows: Indices | Mask | slice) -> Same:
        part = object.__new__(type(self))
        for name, column in vars(self).items():
            vars(part)[name] = column[rows] if isinstance(column, np.ndarray) else column
        return part

    def __add__(self: Same, other: Same) -> Same:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))
