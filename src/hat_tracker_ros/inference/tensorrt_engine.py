"""TensorRT, run on torch tensors."""

from pathlib import Path

import onnx
import tensorrt as trt
import torch
from torch import Tensor

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.engine import FREE, Shape, ShapeRange
from hat_tracker_ros.inference.tensorrt_plan import LOGGER, as_shape, load_or_build

_TYPES = {
    trt.DataType.FLOAT: torch.float32,
    trt.DataType.INT32: torch.int32,
    trt.DataType.INT64: torch.int64,
}


class TensorRtEngine:
    def __init__(self, source: Path, precision: str, shapes: ShapeRange, cache: Path) -> None:
        self.description, self.device = f"tensorrt {precision}", backends.GPU
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._runtime = trt.Runtime(LOGGER)  # must outlive the engine
        self._engine = load_or_build(self._runtime, source, precision, shapes, cache)
        self._context = self._engine.create_execution_context()
        if self._context is None:
            raise InputError("TensorRT cannot start the engine: the GPU may be out of memory")
        # In the file's order, which the layouts rely on and TensorRT does not promise to keep.
        graph = onnx.load(source, "protobuf", load_external_data=False).graph
        weights = {tensor.name for tensor in graph.initializer}
        self._inputs = [value.name for value in graph.input if value.name not in weights]
        self._outputs = [value.name for value in graph.output]
        self._shapes: list[Shape] = []
        self._buffers: dict[str, Tensor] = {}

    def run(self, *inputs: Tensor) -> list[Tensor]:
        if (shapes := [tuple(tensor.shape) for tensor in inputs]) != self._shapes:
            self._bind(shapes)
        for name, tensor in zip(self._inputs, inputs, strict=True):
            self._buffers[name].copy_(tensor)
        # On the default stream TensorRT would make the whole GPU wait.
        current = torch.cuda.current_stream()
        self._stream.wait_stream(current)
        if not self._context.execute_async_v3(self._stream.cuda_stream):
            raise RuntimeError("TensorRT failed to run; its reason is in the log")
        current.wait_stream(self._stream)
        return [self._buffers[name].clone() for name in self._outputs]

    def _bind(self, shapes: list[Shape]) -> None:
        """Give each tensor a whole allocation of its own, which is aligned as TensorRT demands."""
        self._shapes = []
        for name, shape in zip(self._inputs, shapes, strict=True):
            if not self._context.set_input_shape(name, shape):
                raise InputError(f"the TensorRT engine was not built for {name} of shape {shape}")
        for name in self._inputs + self._outputs:
            shape = as_shape(self._context.get_tensor_shape(name))
            kind = _TYPES.get(self._engine.get_tensor_dtype(name))
            if FREE in shape or kind is None:
                raise InputError(f"{name} must be float32 or integer, of a size known in advance")
            self._buffers[name] = buffer = torch.empty(shape, dtype=kind, device=self.device)
            if not self._context.set_tensor_address(name, buffer.data_ptr()):
                raise RuntimeError(f"TensorRT refused the memory for {name}")
        self._shapes = shapes
