"""OpenVINO's reduced precisions: which this CPU has, and how a model is opened in them."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path, read_text
from hat_tracker_ros.inference.engine import HostEngine, Tensor
from hat_tracker_ros.inference.openvino_engine import OpenVinoEngine, has_bf16
from hat_tracker_ros.inference.processes import run_module

_log = logging.getLogger(__name__)


def reduced_precisions() -> list[str]:
    # Without VNNI, sums of 8-bit products saturate.
    return ["int8"] * ("vnni" in read_text(Path("/proc/cpuinfo"))) + ["bf16"] * has_bf16()


def open_openvino(source: Path, precision: str, threads: int) -> HostEngine:
    if precision != "int8":
        return OpenVinoEngine(source, threads, precision)
    rest = "bf16" if has_bf16() else "f32"
    engine = OpenVinoEngine(_int8_path(source), threads, rest)
    engine.description = f"openvino int8+{rest}"
    return engine


def make_int8(source: Path, examples: Callable[[], Tensor]) -> None:
    """`examples` are inputs that show INT8 its ranges."""
    with atomic_path(target := _int8_path(source)) as partial:
        _log.info("making %s (once; up to a minute)", target)
        inputs, failure = partial.with_name("inputs.npy"), f"cannot make {target}"
        try:
            np.save(inputs, examples())
        except OSError as error:
            raise InputError(f"{failure}: {error}") from error
        run_module("quantise", [source, inputs, partial], failure)


def _int8_path(source: Path) -> Path:
    return source.with_name(f"{source.stem}-int8.onnx")
