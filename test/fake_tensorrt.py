"""A stand-in for TensorRT that runs the ONNX on the CPU, and is as strict as the real one.

It has only the names that the project uses; a test holds them to the real bindings.
"""

import ctypes
import enum
import pickle
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime

__version__ = "10.3.0"
# What a test may read and set. `spoil` changes each output of FP16 engines.
_state = SimpleNamespace(builds=0, fails=None, spoil=None)


class DataType(enum.Enum):
    FLOAT = onnx.TensorProto.FLOAT
    INT32 = onnx.TensorProto.INT32
    INT64 = onnx.TensorProto.INT64


class NetworkDefinitionCreationFlag(enum.IntEnum):
    STRONGLY_TYPED = 5  # in neither release, so that a literal cannot pass


class Dims(tuple):
    pass


class Logger:
    class Severity(enum.Enum):
        ERROR = 1

    def __init__(self, severity):
        pass


class IProgressMonitor:
    def phase_start(self, phase_name, parent_phase, num_steps):
        raise NotImplementedError

    def phase_finish(self, phase_name):
        raise NotImplementedError

    def step_complete(self, phase_name, step):
        raise NotImplementedError


class ITensor:
    name = shape = None

    def __init__(self, value):
        self.name = value.name
        self.shape = Dims(side.dim_value or -1 for side in value.type.tensor_type.shape.dim)


class INetworkDefinition:
    @property
    def num_inputs(self):
        return len(self._model.graph.input)

    def get_input(self, index):
        return ITensor(self._model.graph.input[index])


class ParserError:
    def desc(self):
        return "unsupported operator"


class OnnxParser:
    def __init__(self, network, logger):
        self._network = network

    def parse(self, model):
        self._network._model = onnx.load_from_string(model)
        onnx.checker.check_model(self._network._model, full_check=True)  # types and order
        return _state.fails != "parse"

    def get_error(self, index):
        return ParserError()


class IOptimizationProfile:
    def __init__(self):
        self._bounds = {}

    def set_shape(self, input, min, opt, max):
        assert np.all(np.diff([min, opt, max], axis=0) >= 0)
        self._bounds[input] = tuple(min), tuple(max)


class IBuilderConfig:
    progress_monitor = None

    def add_optimization_profile(self, profile):
        self._profile = profile


class Builder:
    def __init__(self, logger):
        pass

    def create_network(self, flags):
        assert flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED
        return INetworkDefinition()

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def create_builder_config(self):
        return IBuilderConfig()

    def build_serialized_network(self, network, config):
        _state.builds += 1
        config.progress_monitor.phase_start("Timing tactics", None, 2)
        assert all(config.progress_monitor.step_complete("Timing tactics", step) for step in (0, 1))
        config.progress_monitor.phase_finish("Timing tactics")
        inputs = map(network.get_input, range(network.num_inputs))
        bounds = {tensor.name: (tuple(tensor.shape),) * 2 for tensor in inputs}
        bounds |= config._profile._bounds
        if _state.fails == "build" or any(-1 in least for least, _ in bounds.values()):
            return None
        return memoryview(pickle.dumps((network._model.SerializeToString(), bounds)))


class Runtime:
    def __init__(self, logger):
        pass

    def deserialize_cuda_engine(self, serialized_engine):
        if _state.fails == "load once":
            _state.fails = None
            return None
        return ICudaEngine(*pickle.loads(serialized_engine))  # raises where TensorRT might crash


class ICudaEngine:
    def __init__(self, model, bounds):
        graph = onnx.load_from_string(model).graph
        self._session, self._bounds = onnxruntime.InferenceSession(model), bounds
        self._types = {v.name: v.type.tensor_type.elem_type for v in (*graph.input, *graph.output)}
        self._outputs = [value.name for value in graph.output]
        self._is_half = any(w.data_type == onnx.TensorProto.FLOAT16 for w in graph.initializer)

    def get_tensor_dtype(self, name):
        return DataType(self._types[name])

    def create_execution_context(self):
        return None if _state.fails == "context" else IExecutionContext(self)


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._shapes, self._addresses = engine, {}, {}

    def set_input_shape(self, name, shape):
        least, most = self._engine._bounds[name]
        self._shapes = {
            key: self._shapes[key] for key in self._engine._bounds if key in self._shapes
        }
        self._shapes[name] = shape
        self._addresses.pop(name, None)
        return bool(np.all(np.diff([least, shape, most], axis=0) >= 0))

    def get_tensor_shape(self, name):
        if name not in self._shapes:
            blank = {key: np.ones(shape, self._dtype(key)) for key, shape in self._shapes.items()}
            outputs = zip(
                self._engine._outputs, self._engine._session.run(None, blank), strict=True
            )
            self._shapes |= {key: output.shape for key, output in outputs}
        return Dims(self._shapes[name])

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return bool(memory)

    def execute_async_v3(self, stream_handle):
        assert stream_handle, "the default stream"
        engine = self._engine
        outputs = engine._session.run(None, {name: self._memory(name) for name in engine._bounds})
        for name, output in zip(engine._outputs, outputs, strict=True):
            is_spoilt = _state.spoil and engine._is_half
            self._memory(name)[:] = _state.spoil(output) if is_spoilt else output
        return _state.fails != "run"

    def _dtype(self, name):
        return onnx.helper.tensor_dtype_to_np_dtype(self._engine._types[name])

    def _memory(self, name):
        size = int(np.prod(self._shapes[name])) * self._dtype(name).itemsize
        block = (ctypes.c_char * size).from_address(self._addresses[name])
        return np.frombuffer(block, self._dtype(name)).reshape(self._shapes[name])
