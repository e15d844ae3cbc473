"""A torch module to an ONNX file that describes itself."""

import io
import warnings
from pathlib import Path

import onnx
import torch

OPSET = 17


def save_onnx(
    model: torch.nn.Module,
    inputs: dict[str, torch.Tensor],
    outputs: list[str],
    free_axes: list[dict[int, str]],
    metadata: dict[str, str],
    path: Path,
) -> None:
    """Trace `model`. `free_axes` names the axes of each input that may vary at run time."""
    traced = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # The tracing exporter is the one that a Jetson's older torch has too.
        torch.onnx.export(
            model.eval(),
            tuple(inputs.values()),
            traced,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=dict(zip(inputs, free_axes, strict=True)),
        )
    graph = onnx.load_from_string(traced.getvalue())
    _fold_scalar_fills(graph.graph)
    onnx.helper.set_model_props(graph, metadata)
    path.write_bytes(graph.SerializeToString())


def _fold_scalar_fills(graph: onnx.GraphProto) -> None:
    """TensorRT fills a shape by slicing, and may refuse to slice a tensor that has no axes."""
    no_axes = {
        node.output[0]
        for node in graph.node
        if node.op_type == "Constant" and node.attribute[0].t.dims == [0]
    }
    for node in graph.node:
        if node.op_type == "ConstantOfShape" and node.input[0] in no_axes:
            node.op_type = "Constant"
            del node.input[:], node.attribute[0].t.dims[:]
