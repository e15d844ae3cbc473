"""What every engine offers."""

from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

FREE = -1  # in a shape: an axis that may take any size


class Engine(Protocol):
    description: str  # the engine and the precision really in use
    path: Path  # the ONNX file
    metadata: dict[str, str]
    input_shapes: list[tuple[int, ...]]

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Run the model on float32 inputs. The outputs are the caller's to keep."""
