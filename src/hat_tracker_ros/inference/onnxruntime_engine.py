"""ONNX Runtime on the CPU."""

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.inference.engine import FREE, HOST
from hat_tracker_ros.inference.instance_norm import needs_epsilon, with_epsilon

_FATAL_ONLY = 4  # errors are raised as well as logged


class OnnxRuntimeEngine:
    description = "onnxruntime f32"
    device = HOST

    def __init__(self, model: Path | bytes, threads: int) -> None:
        path = self.path = model if isinstance(model, Path) else Path("the embedded model")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _FATAL_ONLY
        # Otherwise idle threads spin on the cores that the next model needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            if isinstance(model, Path) and needs_epsilon(model):
                model = with_epsilon(model.read_bytes())
            self._session = onnxruntime.InferenceSession(
                model, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # its exceptions share no narrower base
            raise InputError(f"cannot load {path} as an ONNX model: {last_line(error)}") from error
        inputs = self._session.get_inputs()
        self._input_names = [value.name for value in inputs]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input_shapes = [
            tuple(axis if isinstance(axis, int) else FREE for axis in value.shape)
            for value in inputs
        ]

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, dict(zip(self._input_names, inputs, strict=True))))
