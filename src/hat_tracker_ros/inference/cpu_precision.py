"""OpenVINO in the fastest precision that agrees with FP32.

That is found once for each file, since the reference would double the time of every start.
"""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from hat_tracker_ros.config import InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.files import atomic_path, read_text, short_key
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.engine import Engine, HostEngine, SelfCheck, Tensor
from hat_tracker_ros.inference.openvino_engine import OpenVinoEngine, has_bf16
from hat_tracker_ros.inference.processes import run_module
from hat_tracker_ros.inference.store import cache_folder

CHECK_VERSION = 1  # raise it when the check or the quantisation changes

_log = logging.getLogger(__name__)


class CpuPrecision:
    def __init__(self, config: InferenceConfig, suits_int8: bool) -> None:
        self._config = config
        # Without VNNI, sums of 8-bit products saturate.
        has_int8 = suits_int8 and "vnni" in read_text(Path("/proc/cpuinfo"))
        reduced = ["int8"] * has_int8 + ["bf16"] * has_bf16()
        self._reduced = reduced if config.precision == "auto" else []
        self._is_settled = not self._reduced
        self.faults: dict[str, str] = {}  # by precision

    def open(self, source: Path) -> HostEngine:
        """In the precision that was settled on before, or else in FP32."""
        with suppress(InputError, ValueError, OSError):  # never settled, or a file is damaged
            chosen, faults = json.loads(read_text(self._verdict_path(source)))
            engine = self._open(source, chosen)
            self._is_settled, self.faults = True, faults
            return engine
        return self._open(source, "f32")

    def settle(
        self, opened: Engine, source: Path, check: SelfCheck, examples: Callable[[], Tensor]
    ) -> Engine:
        """`opened` is what `open` gave. `examples` are inputs that show INT8 its ranges."""
        if self._is_settled:
            return opened
        chosen, engine, is_lasting = "f32", opened, True
        for precision in self._reduced:
            try:
                if precision == "int8":
                    self._quantise(source, examples)
                candidate = self._open(source, precision)
            except InputError as error:  # such as a full disk, which may be mended by next time
                self.faults[precision], is_lasting = str(error), False
                continue
            if not (fault := check(opened, candidate)):
                chosen, engine = precision, candidate
                break
            self.faults[precision] = fault
        if is_lasting:
            with suppress(InputError, OSError), atomic_path(self._verdict_path(source)) as partial:
                partial.write_text(json.dumps([chosen, self.faults]), encoding="utf-8")
        return engine

    def _open(self, source: Path, precision: str) -> HostEngine:
        rest = "bf16" if precision != "f32" and "bf16" in self._reduced else "f32"
        if precision != "int8":
            return OpenVinoEngine(source, self._config.threads, rest)
        engine = OpenVinoEngine(_int8_path(source), self._config.threads, rest)
        engine.description = f"openvino int8+{rest}"
        return engine

    def _quantise(self, source: Path, examples: Callable[[], Tensor]) -> None:
        with atomic_path(target := _int8_path(source)) as partial:
            _log.info("making %s (once; up to a minute)", target)
            inputs, failure = partial.with_name("inputs.npy"), f"cannot make {target}"
            try:
                np.save(inputs, examples())
            except OSError as error:
                raise InputError(f"{failure}: {error}") from error
            run_module("quantise", [source, inputs, partial], failure)

    def _verdict_path(self, source: Path) -> Path:
        status = source.stat()
        file = (source.resolve(), status.st_size, int(status.st_mtime))
        name = short_key(file, self._reduced, backends.version("openvino"), CHECK_VERSION)
        return cache_folder(self._config) / "precisions" / f"{name}.json"


def _int8_path(source: Path) -> Path:
    return source.with_name(f"{source.stem}-int8.onnx")
