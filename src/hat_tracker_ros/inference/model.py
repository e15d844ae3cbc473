"""A model on the best engine that is present and gets it right."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hat_tracker_ros.config import InferenceConfig
from hat_tracker_ros.errors import InputError, first_line
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.engine import Engine, HostEngine, Role, SelfCheck, ShapeRange, Tensor
from hat_tracker_ros.inference.onnxruntime_engine import OnnxRuntimeEngine
from hat_tracker_ros.inference.store import (
    DETECTOR_PRESETS,
    StoredModel,
    cache_folder,
    model_digest,
)

if TYPE_CHECKING:
    from hat_tracker_ros.inference.cpu_precision import CpuPrecision

# INT8 moves scores more than a check on one picture can show, so it is kept to what was measured.
_SUITS_INT8 = (DETECTOR_PRESETS["detr"],)

Found = TypeVar("Found")

_log = logging.getLogger(__name__)


class Model:
    """Opens on the CPU, where it can be examined; `start` then gives the engine to use."""

    def __init__(self, name: str, role: Role, config: InferenceConfig) -> None:
        self._config, self._is_named = config, config.backend != "auto"
        self._passed_over: dict[str, list[str]] = {}  # the backends, by cause
        self._gpu_backends: list[str] = []
        self._cpu_backend = "onnxruntime"
        self._stored = StoredModel(name, role, config)
        for backend in (config.backend,) if self._is_named else backends.BACKENDS:
            cause = backends.obstacle(backend)
            if not cause and backend == "torch" and self._stored.is_onnx_file:
                cause = "it runs hub models and folders; an ONNX file needs TensorRT"
            if cause:
                self._pass_over(backend, cause)
            elif backend in backends.GPU_BACKENDS:
                self._gpu_backends.append(backend)
            else:
                self._cpu_backend = backend
                break
        self._precision: CpuPrecision | None = None
        # Where a GPU may take over, this engine is its FP32 reference.
        first = "onnxruntime" if self._gpu_backends else self._cpu_backend
        self.on_cpu = self._stored.open(partial(self._open_on_cpu, first))

    def examine(self, look: Callable[[HostEngine], Found]) -> Found:
        """OpenVINO loads some files that it then cannot run. The next engine may."""
        try:
            return look(self.on_cpu)
        except InputError as error:
            if self._is_named or not self._precision:
                raise
            self.on_cpu = self._without_openvino(error)
        return look(self.on_cpu)

    def start(
        self, shapes: ShapeRange, check: SelfCheck, examples: Callable[[], Tensor] = list
    ) -> Engine:
        """`examples` gives a batch of typical inputs, for a model that suits INT8."""
        engine = self.on_cpu
        del self.on_cpu  # its weights would stay in memory
        for backend in self._gpu_backends:
            if on_gpu := self._start_on_gpu(backend, shapes, partial(check, engine)):
                return on_gpu
        if self._gpu_backends:
            engine = self._open_on_cpu(self._cpu_backend, self._path)
        if not self._precision:
            return engine
        settled = self._precision.settle(engine, self._path, check, examples)
        for precision, fault in self._precision.faults.items():
            self._passed_over.setdefault(fault, []).append(f"openvino {precision}")
        return settled

    def digest(self) -> str:
        return model_digest(self._path)

    @property
    def reason(self) -> str:
        """Why `start` chose as it did."""
        passed = [f"not {' or '.join(names)}: {why}" for why, names in self._passed_over.items()]
        chosen = "named in inference.backend" if self._is_named else "the fastest here"
        return "; ".join([chosen, *passed])

    def _pass_over(self, backend: str, cause: str) -> None:
        if self._is_named:
            raise InputError(
                f"inference.backend is {backend}, which cannot run the {self._stored.role}: {cause}"
            )
        self._passed_over.setdefault(cause, []).append(backend)

    def _open_on_cpu(self, backend: str, path: Path) -> HostEngine:
        self._path = path
        if backend == "onnxruntime":
            return OnnxRuntimeEngine(path, self._config.threads)
        from hat_tracker_ros.inference.cpu_precision import CpuPrecision

        self._precision = CpuPrecision(self._config, self._stored.is_hub_model(*_SUITS_INT8))
        try:
            return self._precision.open(path)
        except InputError as error:
            if self._is_named:
                raise
            return self._without_openvino(error)

    def _without_openvino(self, error: InputError) -> HostEngine:
        engine = OnnxRuntimeEngine(self._path, self._config.threads)  # a damaged file ends here
        self._pass_over("openvino", str(error))
        self._cpu_backend, self._precision = "onnxruntime", None
        return engine

    def _start_on_gpu(
        self, backend: str, shapes: ShapeRange, check: Callable[[Engine], str]
    ) -> Engine | None:
        faults: dict[str, str] = {}
        for precision in ("f16", "f32") if self._config.precision == "auto" else ("f32",):
            try:
                engine = self._open_on_gpu(backend, precision, shapes)
                fault = check(engine)
            except Exception as error:  # CUDA's, TensorRT's or the model's own
                fault = first_line(error)
            if not fault:
                self._passed_over |= {cause: [name] for name, cause in faults.items()}
                return engine
            faults[f"{backend} {precision}"] = fault
            _log.warning("%s: not using %s %s: %s", self._stored.role, backend, precision, fault)
        self._pass_over(backend, fault)
        return None

    def _open_on_gpu(self, backend: str, precision: str, shapes: ShapeRange) -> Engine:
        if backend == "tensorrt":
            from hat_tracker_ros.inference.tensorrt_engine import TensorRtEngine

            return TensorRtEngine(self._path, precision, shapes, cache_folder(self._config))
        from hat_tracker_ros.inference.torch_engine import TorchEngine

        folder = self._stored.weights_folder(may_download=self._is_named)
        return TorchEngine(self._stored.role, folder, precision)
