"""A torch function recorded as a CUDA graph, which may hold no transfer from or to the host."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

Forward = Callable[[Tensor], list[Tensor]]


class _WithoutUploads(TorchFunctionMode):
    """transformers' detectors send the sizes of their feature maps to the GPU on every run."""

    def __init__(self) -> None:
        super().__init__()
        self.constants: dict[str, Tensor] = {}

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if function is Tensor.__setitem__ and _sets_one_element(*args):
            tensor, index, value = args
            return tensor[index].fill_(value)  # the number goes as an argument of the kernel
        if function in (torch.tensor, torch.as_tensor) and isinstance(args[0], list):
            if (key := repr((args, kwargs))) not in self.constants:
                self.constants[key] = function(*args, **(kwargs or {}))
            return self.constants[key].clone()
        return function(*args, **(kwargs or {}))


def _sets_one_element(tensor: Tensor, index: object, value: object) -> bool:
    places = index if isinstance(index, tuple) else (index,)
    return isinstance(value, int | float) and all(type(place) is int for place in places)


def capture(forward: Forward, example: Tensor) -> Forward:
    """Record `forward` for inputs of one shape."""
    fixed_input, side = example.clone(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(side), _WithoutUploads() as mode:
        forward(fixed_input)  # uploads the constants, and lets libraries set themselves up
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            fixed_outputs = forward(fixed_input)
    torch.cuda.current_stream().wait_stream(side)

    # The graph reads the constants by their addresses, so they must live as long as it does.
    def replay(images: Tensor, _constants: object = mode.constants) -> list[Tensor]:
        fixed_input.copy_(images)
        graph.replay()
        return [output.clone() for output in fixed_outputs]

    return replay
