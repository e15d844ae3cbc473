"""Building TensorRT engines, and keeping them. Uses only what TensorRT 10.3 and 11 share."""

import hashlib
import logging
import time
from pathlib import Path

import onnx
import tensorrt as trt

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path, short_key
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.engine import FREE, Shape, ShapeRange
from hat_tracker_ros.inference.half_precision import to_half_precision
from hat_tracker_ros.inference.store import model_digest

PLAN_VERSION = 2  # raise it when the same file and settings are built another way
_CHECKSUM_BYTES = 32
_PROGRESS_SECONDS = 10.0

_log = logging.getLogger(__name__)
# TensorRT keeps the first logger that it is given for as long as the process lives.
LOGGER = trt.Logger(trt.Logger.Severity.ERROR)


class _Progress(trt.IProgressMonitor):
    def __init__(self) -> None:
        trt.IProgressMonitor.__init__(self)
        self._steps: dict[str, int] = {}
        self._done: dict[str, int] = {}
        self._started = self._reported = time.monotonic()

    def phase_start(self, phase_name: str, parent_phase: str, num_steps: int) -> None:
        self._steps[phase_name], self._done[phase_name] = num_steps, 0

    def phase_finish(self, phase_name: str) -> None:
        self._steps.pop(phase_name, None)

    def step_complete(self, phase_name: str, step: int) -> bool:
        self._done[phase_name] = step + 1
        if (now := time.monotonic()) - self._reported >= _PROGRESS_SECONDS:
            self._reported = now
            phases = (f"{name} {self._done[name]}/{steps}" for name, steps in self._steps.items())
            _log.info("TensorRT, after %.0f s: %s", now - self._started, ", ".join(phases))
        return True


def as_shape(dims: trt.Dims) -> Shape:
    return tuple(dims[axis] for axis in range(len(dims)))


def load_or_build(
    runtime: trt.Runtime, source: Path, precision: str, shapes: ShapeRange, folder: Path
) -> trt.ICudaEngine:
    version = backends.version("tensorrt")
    made_from = (
        model_digest(source),
        version,
        backends.gpu_name(),
        precision,
        shapes,
        PLAN_VERSION,
    )
    key = repr(made_from).encode()
    cached = folder / f"{source.stem}-{precision}-{short_key(*made_from)}.plan"
    if cached.is_file():
        stored = cached.read_bytes()
        plan = stored[_CHECKSUM_BYTES:]
        # TensorRT trusts what it is given, and may crash on a damaged plan.
        is_whole = stored[:_CHECKSUM_BYTES] == hashlib.sha256(key + plan).digest()
        if is_whole and (engine := runtime.deserialize_cuda_engine(plan)) is not None:
            return engine
        _log.warning("%s is damaged or foreign; building it again", cached)
    with atomic_path(cached) as partial:
        _log.info("building %s with TensorRT %s (once; up to many minutes)", cached, version)
        plan = _build(source, precision, shapes)
        if (engine := runtime.deserialize_cuda_engine(plan)) is None:
            raise InputError("TensorRT cannot load the engine that it built; its reason is above")
        try:
            partial.write_bytes(hashlib.sha256(key + plan).digest() + plan)
        except OSError as error:
            raise InputError(f"cannot write in {folder}: {error.strerror}") from error
    return engine


def _build(source: Path, precision: str, shapes: ShapeRange) -> bytes:
    # TensorRT 11 has no precision flags, and 10.3 takes the graph's own types too.
    graph = onnx.load(source, "protobuf")
    graph = to_half_precision(graph) if precision == "f16" else graph
    builder = trt.Builder(LOGGER)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, LOGGER)
    if not parser.parse(graph.SerializeToString()):
        raise InputError(f"TensorRT cannot read {source}: {parser.get_error(0).desc()}")

    profile = builder.create_optimization_profile()
    for index in range(network.num_inputs):
        tensor = network.get_input(index)
        declared = as_shape(tensor.shape)
        if FREE in declared:
            one_image = [1 if side == FREE else side for side in declared]
            bounds = [list(shape) for shape in shapes] if index == 0 else [one_image] * 3
            profile.set_shape(tensor.name, *map(trt.Dims, bounds))
    config, progress = builder.create_builder_config(), _Progress()
    config.add_optimization_profile(profile)
    config.progress_monitor = progress
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise InputError(f"TensorRT cannot build {source}; its reason is above")
    return bytes(plan)
