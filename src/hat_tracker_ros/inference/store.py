"""From a model's name to a running engine: download once, export once, cache."""

import hashlib
import importlib.util
import logging
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Literal

from hat_tracker_ros.config import InferenceConfig
from hat_tracker_ros.errors import InputError, last_line, require_extra
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.inference.engine import Engine
from hat_tracker_ros.inference.onnxruntime_engine import OnnxRuntimeEngine

Role = Literal["detector", "embedder"]
EXPORT_VERSION = 1  # raise it when export.py writes something else for the same model
_MODEL_FILES = ["config.json", "*.safetensors"]

_log = logging.getLogger(__name__)


def open_model(model: str, role: Role, config: InferenceConfig) -> Engine:
    """Open an ONNX file, or the cached export of a folder or hub model, making it if need be."""
    path = Path(model).expanduser()
    if path.is_file():
        return _open_engine(path, config)
    is_hub_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) and path.suffix.lower() != ".onnx"
    if not path.is_dir() and not is_hub_name:
        raise InputError(f"{role}.model: {model} is not a file, a folder or a hub name")

    identity = _folder_identity(path, role) if path.is_dir() else model.replace("/", "--")
    recipe = f"{role}-{identity}-v{EXPORT_VERSION}"
    cached = _cache_folder(config) / f"{recipe}.onnx"
    _check_backend(config)
    if cached.is_file():
        try:
            engine = _open_engine(cached, config)
            if engine.metadata.get("recipe") == recipe:
                return engine
        except InputError:
            pass
        _log.warning("%s is damaged or foreign; making it again", cached)

    require_extra("export", f"the first use of {model}", "torch", "timm", "transformers", "onnx")
    with atomic_path(cached) as partial:
        folder = path if path.is_dir() else _download(model, role)
        _log.info("exporting %s to %s (once; up to a few minutes)", model, cached)
        _export(model, role, folder, partial, recipe)
    return _open_engine(cached, config)


def _check_backend(config: InferenceConfig) -> None:
    if config.backend == "openvino" and not importlib.util.find_spec("openvino"):
        raise InputError("inference.backend is openvino, which is not installed")


def _open_engine(path: Path, config: InferenceConfig) -> Engine:
    _check_backend(config)
    if config.backend == "onnxruntime" or not importlib.util.find_spec("openvino"):
        return OnnxRuntimeEngine(path, config.threads)
    from hat_tracker_ros.inference.openvino_engine import OpenVinoEngine

    return OpenVinoEngine(path, config.threads, allow_bf16=config.precision == "auto")


def _cache_folder(config: InferenceConfig) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "hat_tracker_ros"
    return Path(config.cache_dir or default).expanduser()


def _folder_identity(folder: Path, role: Role) -> str:
    """Name a folder by its contents, so that retrained weights are exported again."""
    digest = hashlib.sha256()
    for pattern in _MODEL_FILES:
        files = sorted(folder.glob(pattern))
        if not files:
            raise InputError(f"{role}.model: the folder {folder} has no {pattern}")
        for file in files:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _download(model: str, role: Role) -> Path:
    from huggingface_hub import snapshot_download

    _log.info("downloading %s from huggingface.co (once)", model)
    try:
        return Path(snapshot_download(model, allow_patterns=_MODEL_FILES))
    except Exception as error:  # the hub's, the HTTP client's or the disk's
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{role}.model: {model} is not a local path and cannot be downloaded ({cause}). "
            "With no internet, run `hat-tracker prepare` elsewhere and copy its cache folder"
        ) from error


def _export(model: str, role: Role, folder: Path, path: Path, recipe: str) -> None:
    result = subprocess.run(
        [sys.executable, "-m", "hat_tracker_ros.inference.export", role, folder, path, recipe],
        env={**os.environ, "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        cause = last_line(result.stderr or f"exit status {result.returncode}")
        raise InputError(f"{role}.model: cannot export {model} to {path.parent.parent}: {cause}")
