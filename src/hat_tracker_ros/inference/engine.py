"""What every engine offers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

Role = Literal["detector", "embedder"]
Shape = tuple[int, ...]
Tensor = Any  # a NumPy array on the host, or a torch tensor on a torch device

FREE = -1  # in a shape: an axis that may take any size
HOST = "host"


class Engine(Protocol):
    description: str  # the engine and the precision really in use
    device: str  # where its inputs and outputs live: HOST, or a torch device

    def run(self, *inputs: Tensor) -> list[Tensor]:
        """Run the model. Floats are float32 both ways, and the outputs are the caller's to keep."""


# Runs the reference and an engine on one input, and says how they differ; empty if they agree.
SelfCheck = Callable[[Engine, Engine], str]


class HostEngine(Engine, Protocol):
    """An engine on the CPU, which also says what its file holds."""

    path: Path
    metadata: dict[str, str]
    input_shapes: list[Shape]


class ShapeRange(NamedTuple):
    """The shapes that a model's first input will take."""

    smallest: Shape
    usual: Shape
    largest: Shape
