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
    onnx.helper.set_model_props(graph, metadata)
    path.write_bytes(graph.SerializeToString())
