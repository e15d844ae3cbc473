"""OpenVINO on the CPU."""

from pathlib import Path
from typing import Any

import openvino
from numpy.typing import NDArray

from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.inference.engine import FREE, HOST


def has_bf16() -> bool:
    return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenVinoEngine:
    device = HOST

    def __init__(self, path: Path, threads: int, precision: str) -> None:
        self.path = path
        core = openvino.Core()
        options = {
            "PERFORMANCE_HINT": "LATENCY",
            # Never left to OpenVINO, which would take f16 on Arm, where detectors can overflow.
            "INFERENCE_PRECISION_HINT": precision,
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,  # a robot's other nodes share these cores
        }
        try:
            # Named outright: left to guess, it tries every front end and prints their complaints.
            front_end = openvino.frontend.FrontEndManager().load_by_framework("onnx")
            model = front_end.convert(front_end.load(str(path)))
            self._request = core.compile_model(model, "CPU", options).create_infer_request()
        except Exception as error:  # its exceptions share no narrower base
            raise InputError(f"cannot load {path} as an ONNX model: {last_line(error)}") from error
        self.description = f"openvino {precision}"
        found = model.get_rt_info(["framework"]).value if model.has_rt_info(["framework"]) else {}
        self.metadata = {key: str(value) for key, value in found.items()}
        self.input_shapes = [
            tuple(axis.get_length() if axis.is_static else FREE for axis in port.partial_shape)
            for port in model.inputs
        ]

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._request.infer(list(inputs), share_inputs=True).to_tuple())
