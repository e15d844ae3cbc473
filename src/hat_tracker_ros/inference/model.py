"""A model on the best engine that is present and gets it right."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from hat_tracker_ros.config import InferenceConfig
from hat_tracker_ros.errors import InputError, first_line
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.backends import GPU_BACKENDS, Choice
from hat_tracker_ros.inference.engine import Engine, HostEngine, Role, SelfCheck, ShapeRange, Tensor
from hat_tracker_ros.inference.onnxruntime_engine import OnnxRuntimeEngine
from hat_tracker_ros.inference.store import StoredModel, cache_folder, model_digest
from hat_tracker_ros.inference.verdicts import Verdicts

# INT8 moves scores more than a check on one picture can show, so it is kept to what was measured.
_SUITS_INT8 = ("facebook/detr-resnet-50",)
_ONNXRUNTIME, _OPENVINO_F32 = Choice("onnxruntime", "f32"), Choice("openvino", "f32")

Found = TypeVar("Found")

_log = logging.getLogger(__name__)


class Model:
    """Opens on the CPU, where it can be examined; `start` then gives the engine to use."""

    def __init__(self, name: str, role: Role, config: InferenceConfig) -> None:
        self._config, self._is_named = config, config.backend != "auto"
        self._passed_over: dict[str, list[str]] = {}  # the backends or choices, by cause
        self.stored = StoredModel(name, role, config)
        wanted = (config.backend,) if self._is_named else backends.BACKENDS
        usable = [backend for backend in wanted if self._is_usable(backend)]
        self._cpu_precisions: list[str] = []
        if "openvino" in usable and config.precision == "auto":
            from hat_tracker_ros.inference.cpu_precision import reduced_precisions

            self._cpu_precisions = reduced_precisions()
        self._choices = [
            choice
            for choice in backends.CHOICES
            if choice.backend in usable and self._offers(choice.precision)
        ]
        self.on_cpu = self.stored.open(self._open_first)

    def examine(self, look: Callable[[HostEngine], Found]) -> Found:
        """OpenVINO loads some files that it then cannot run. The next engine may."""
        try:
            return look(self.on_cpu)
        except InputError as error:
            if self._opened == _ONNXRUNTIME or self._is_named:
                raise
            self.on_cpu = self._without_openvino(error)
        return look(self.on_cpu)

    def start(
        self, shapes: ShapeRange, check: SelfCheck, examples: Callable[[], Tensor] = list
    ) -> Engine:
        """`examples` gives a batch of typical inputs, for a model that suits INT8."""
        opened = self.on_cpu
        del self.on_cpu  # its weights would stay in memory
        for choice in self._choices:
            if choice == self._opened:
                return opened
            try:
                return self._checked(choice, shapes, partial(check, opened), examples)
            except Exception as error:  # ours, CUDA's, TensorRT's or the model's own
                fault = first_line(error)
            self._passed_over.setdefault(fault, []).append(str(choice))
            if choice.backend in GPU_BACKENDS:
                _log.warning("%s: not using %s: %s", self.stored.role, choice, fault)
        raise self._refusal(fault)

    def digest(self) -> str:
        return model_digest(self._path)

    @property
    def reason(self) -> str:
        """Why `start` chose as it did."""
        passed = [f"not {' or '.join(names)}: {why}" for why, names in self._passed_over.items()]
        chosen = "named in inference.backend" if self._is_named else "the fastest here"
        return "; ".join([chosen, *passed])

    def _is_usable(self, backend: str) -> bool:
        cause = backends.obstacle(backend)
        if not cause and backend == "torch" and self.stored.is_onnx_file:
            cause = "it runs hub models and folders; an ONNX file needs TensorRT"
        if cause and self._is_named:
            raise self._refusal(cause)
        if cause:
            self._passed_over.setdefault(cause, []).append(backend)
        return not cause

    def _offers(self, precision: str) -> bool:
        if precision == "int8" and not self.stored.is_hub_model(*_SUITS_INT8):
            return False
        on_gpu = ["f16"] * (self._config.precision == "auto")
        return precision in ("f32", *on_gpu, *self._cpu_precisions)

    def _refusal(self, cause: str) -> InputError:
        backend, role = self._config.backend, self.stored.role
        return InputError(f"inference.backend is {backend}, which cannot run the {role}: {cause}")

    def _open_first(self, path: Path) -> HostEngine:
        """In the precision that won before, or else in FP32, as the reference for the others."""
        self._path = path
        circumstances = self._cpu_precisions and [
            *self._cpu_precisions,
            backends.version("openvino"),
        ]
        self._verdicts = Verdicts(path, cache_folder(self._config), circumstances)
        hopeful = (choice for choice in self._choices if not self._verdicts.fault(choice))
        self._opened = next(hopeful, _OPENVINO_F32)
        if self._opened.backend != "openvino":
            self._opened = _ONNXRUNTIME
        elif engine := self._reopened(self._opened):
            return engine
        else:
            self._opened = _OPENVINO_F32
        try:
            return self._open_on_cpu(self._opened)
        except InputError as error:
            if self._opened == _ONNXRUNTIME or self._is_named:
                raise
            return self._without_openvino(error)

    def _without_openvino(self, error: InputError) -> HostEngine:
        engine = self._open_on_cpu(_ONNXRUNTIME)  # a damaged file ends here
        self._passed_over[str(error)] = ["openvino"]
        self._opened, self._choices = _ONNXRUNTIME, [_ONNXRUNTIME]
        return engine

    def _checked(
        self,
        choice: Choice,
        shapes: ShapeRange,
        check: Callable[[Engine], str],
        examples: Callable[[], Tensor],
    ) -> Engine:
        """Raises if the choice cannot run or disagrees. A GPU is checked at every start."""
        if fault := self._verdicts.fault(choice):
            raise InputError(fault)
        engine: Engine | None = self._reopened(choice)
        if engine:
            return engine
        if choice.backend in GPU_BACKENDS:
            fault = check(engine := self._open_on_gpu(choice, shapes))
        else:
            if choice.precision == "int8":
                from hat_tracker_ros.inference.cpu_precision import make_int8

                make_int8(self._path, examples)
            fault = check(engine := self._open_on_cpu(choice))
            self._verdicts.remember(choice, fault)
        if fault:
            raise InputError(fault)
        return engine

    def _reopened(self, choice: Choice) -> HostEngine | None:
        """A choice that has passed its check before, unless its file is damaged now."""
        with suppress(InputError):
            return self._open_on_cpu(choice) if self._verdicts.fault(choice) == "" else None
        return None

    def _open_on_cpu(self, choice: Choice) -> HostEngine:
        if choice == _ONNXRUNTIME:
            return OnnxRuntimeEngine(self._path, self._config.threads)
        from hat_tracker_ros.inference.cpu_precision import open_openvino

        return open_openvino(self._path, choice.precision, self._config.threads)

    def _open_on_gpu(self, choice: Choice, shapes: ShapeRange) -> Engine:
        if choice.backend == "tensorrt":
            from hat_tracker_ros.inference.tensorrt_engine import TensorRtEngine

            return TensorRtEngine(self._path, choice.precision, shapes, cache_folder(self._config))
        from hat_tracker_ros.inference.torch_engine import TorchEngine

        folder = self.stored.weights_folder(may_download=self._is_named)
        return TorchEngine(self.stored.role, folder, choice.precision)
