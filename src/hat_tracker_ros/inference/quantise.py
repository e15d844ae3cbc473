"""An ONNX model with INT8 convolutions. A process of its own, since it takes a gigabyte.

Usage: python -m hat_tracker_ros.inference.quantise SOURCE.onnx INPUTS.npy TARGET.onnx
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization


class _Inputs(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str, path: Path) -> None:
        self._feeds = ({name: image[None]} for image in np.load(path))

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def quantise(source: Path, inputs: Path, target: Path) -> None:
    # Folding each normalisation into its convolution comes first.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = folded = str(target.with_name("folded.onnx"))
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    graph = onnx.load(folded).graph
    convolutions = [node.name for node in graph.node if node.op_type == "Conv"]
    quantization.quantize_static(
        folded,
        target,
        _Inputs(graph.input[0].name, inputs),
        op_types_to_quantize=["Conv"],
        nodes_to_quantize=convolutions[1:],  # the first sees the pixels themselves
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"OpTypesToExcludeOutputQuantization": ["Conv"], "QuantizeBias": False},
    )


if __name__ == "__main__":
    quantise(*map(Path, sys.argv[1:]))
