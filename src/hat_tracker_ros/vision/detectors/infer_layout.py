"""Which layout a detector has, and how many classes: read from the model, at start."""

import ast
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.engine import FREE, HostEngine
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.class_names import listed_names
from hat_tracker_ros.vision.detectors import detr, ultralytics, yolox
from hat_tracker_ros.vision.detectors.layout import Layout, Size
from hat_tracker_ros.vision.devices import Device
from hat_tracker_ros.vision.image_model import image_input_shape, trial_run
from hat_tracker_ros.vision.preprocess import IMAGENET, UNIT_RGB

LayoutMaker = Callable[[Device], Layout]
_WITH_PLAIN_BOXES = ("detect", "segment", "pose")

_log = logging.getLogger(__name__)


def infer_layout(engine: HostEngine, input_size: int, name: str) -> tuple[LayoutMaker, int]:
    """Return what makes the model's layout for a device, and its number of classes."""
    metadata, takes_sizes = engine.metadata, engine.input_shapes[1:] in ([(1, 2)], [(FREE, 2)])
    _, height, width = image_input_shape(engine.input_shapes[: 1 if takes_sizes else None], name)
    listed = len(listed_names(metadata))
    if metadata.get("layout") == "detr":
        return partial(detr.DetrLayout, size=(input_size, input_size)), listed
    if FREE in (height, width):
        height, width = _free_size(metadata, input_size, name)
    size = (width, height)
    if metadata.get("layout") == "sigmoid_detr":
        colours = IMAGENET if metadata["normalised"] == "True" else UNIT_RGB
        return partial(detr.SigmoidDetrLayout, size=size, colours=colours), listed

    inputs: list[Array] = [np.zeros((1, 3, height, width), np.float32), np.ones((1, 2), np.int64)]
    outputs = trial_run(engine, inputs[: 1 + takes_sizes], name)
    match shapes := [output.shape for output in outputs]:
        case [(1, labels), (1, boxes, 4), (1, scores)] if takes_sizes and labels == boxes == scores:
            count = listed or _top_k_classes(engine.path, name)
            return partial(detr.RtDetrLayout, size=size), count
        case [(1, _, _), *_] if not takes_sizes:
            if found := _one_table_layout(outputs[0][0], metadata, size, name):
                return found
    raise InputError(
        f"{name} is not a YOLOX, Ultralytics or RT-DETR detector: its outputs have shapes {shapes}"
    )


def _one_table_layout(
    table: Array, metadata: dict[str, str], size: Size, name: str
) -> tuple[LayoutMaker, int] | None:
    rows, columns = table.shape
    if "task" in metadata and "names" in metadata:
        return _ultralytics_layout(table, metadata, size, name)
    # One-class YOLOX has six columns too, so the anchors decide.
    anchors = len(yolox.YoloxLayout.cells(*size))
    if rows == anchors and columns > 5:
        return partial(yolox.YoloxLayout, size=size), columns - 5
    if rows in ultralytics.Yolov5Layout.anchor_counts(*size) and columns > 5:
        count = min(len(listed_names(metadata)) or columns, columns - 5)
        return partial(ultralytics.Yolov5Layout, size=size, class_count=count), count
    if columns == anchors and rows > 4:
        return partial(ultralytics.UltralyticsLayout, size=size, class_count=rows - 4), rows - 4
    if columns == 6:
        raise InputError(
            f"{name} gives {rows} rows of 6 values, and has no metadata that says what they mean: "
            "export it again with Ultralytics, which adds that"
        )
    return None


def _ultralytics_layout(
    table: Array, metadata: dict[str, str], size: Size, name: str
) -> tuple[LayoutMaker, int] | None:
    (rows, columns), count = table.shape, len(listed_names(metadata))
    if (task := metadata["task"]) not in _WITH_PLAIN_BOXES:
        raise InputError(f"{name} was made for the task {task}, which gives no upright boxes")
    has_labels = columns >= 6 and bool((table[:, 5] == table[:, 5].round()).all())
    kind = metadata.get("head") or metadata.get("description", "")  # older exports have no `head`
    if "rtdetr" in kind.lower().replace("-", ""):
        return partial(ultralytics.UltralyticsRtDetrLayout, size=size, has_labels=has_labels), count
    if metadata.get("end2end") == "True" or (has_labels and columns < rows):
        if "'nms': True" in metadata.get("args", ""):  # the file does not record its `conf`
            _log.warning(
                "%s was exported with nms=True, which drops scores below 0.25 unless given a lower "
                "conf. The tracker needs those for half-hidden objects: export it without nms",
                name,
            )
        return partial(ultralytics.UltralyticsEndToEndLayout, size=size), count
    if rows >= 4 + count:
        return partial(ultralytics.UltralyticsLayout, size=size, class_count=count), count
    return None


def _free_size(metadata: dict[str, str], input_size: int, name: str) -> tuple[int, int]:
    """The height and width that a model of any size was exported at, or else the setting."""
    try:
        height, width = ast.literal_eval(metadata.get("imgsz", repr([input_size // 32 * 32] * 2)))
        return int(height), int(width)
    except (ValueError, SyntaxError, TypeError) as error:
        raise InputError(f"{name} has an `imgsz` that is no height and width") from error


def _top_k_classes(path: Path, name: str) -> int:
    """RT-DETR's exports name no classes, but divide their top-k indices by the number of them."""
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    indices: set[str] = set()
    count = 0
    for node in graph.node:
        if node.op_type == "Constant":
            constants[node.output[0]] = node.attribute[0].t
        elif node.op_type == "TopK":
            indices = {node.output[1]}
        elif node.op_type in ("Cast", "Identity") and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
        elif node.op_type in ("Div", "Mod") and node.input[0] in indices:
            divisor = constants.get(node.input[1])
            count = count or (int(onnx.numpy_helper.to_array(divisor).max()) if divisor else 0)
    if not count:
        raise InputError(f"{name} does not say how many classes it has: give it `names` metadata")
    return count
