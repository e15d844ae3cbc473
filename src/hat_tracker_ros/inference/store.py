"""From a model's name to an ONNX file: download once, export once, cache."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

from hat_tracker_ros.config import InferenceConfig
from hat_tracker_ros.errors import InputError, first_line, require_extra
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.inference.engine import HostEngine, Role
from hat_tracker_ros.inference.presets import PRESETS, PublishedFile, fetch
from hat_tracker_ros.inference.processes import run_module

EXPORT_VERSION = 1  # raise it when the same model's export computes something else
_MODEL_FILES = ["config.json", "*.safetensors"]
_PROCESSOR_FILE = "preprocessor_config.json"

_log = logging.getLogger(__name__)


def cache_folder(config: InferenceConfig) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "hat_tracker_ros"
    return Path(config.cache_dir or default).expanduser()


def model_digest(path: Path) -> str:
    """A short hash of an ONNX file, with any weights that it keeps in other files."""
    import onnx

    return hashlib.sha256(onnx.load(path, "protobuf").SerializeToString()).hexdigest()[:16]


class StoredModel:
    """An ONNX file, a folder, a hub model or a preset."""

    def __init__(self, name: str, role: Role, config: InferenceConfig) -> None:
        self.role, self._cache = role, cache_folder(config)
        self._path = Path(name).expanduser()
        meant = name if self._path.exists() else PRESETS[role].get(name.lower(), name)
        if isinstance(meant, PublishedFile):
            self._path = self._cache / f"{name.lower()}.onnx"
            fetch(meant, self._path, f"{role}.model")
        self.name = meant if isinstance(meant, str) else name
        self.is_onnx_file = self._path.is_file()
        is_hub_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.name)
        if not self._path.exists() and (not is_hub_name or name.lower().endswith(".onnx")):
            raise InputError(
                f"{role}.model: {name} is not a file, a folder or a hub name, "
                f"nor one of {', '.join(PRESETS[role])}"
            )

    def is_hub_model(self, *names: str) -> bool:
        return self.name in names and not self._path.exists()

    def open(self, load: Callable[[Path], HostEngine]) -> HostEngine:
        """Load the ONNX file, or the cached export, making that if need be."""
        if self.is_onnx_file:
            return load(self._path)
        identity = self._folder_identity() if self._path.is_dir() else self.name.replace("/", "--")
        recipe = f"{self.role}-{identity}-v{EXPORT_VERSION}"
        cached = self._cache / f"{recipe}.onnx"
        if cached.is_file():
            try:
                engine = load(cached)
                if engine.metadata.get("recipe") == recipe:
                    return engine
            except InputError:
                pass
            _log.warning("%s is damaged or foreign; making it again", cached)

        purpose, setting = f"the first use of {self.name}", f"{self.role}.model={self.name}"
        require_extra("export", purpose, "torch", "timm", "transformers", setting=setting)
        with atomic_path(cached) as partial:
            folder = self._path if self._path.is_dir() else self._download()
            _log.info("exporting %s to %s (once; up to a few minutes)", self.name, cached)
            failure = f"{self.role}.model: cannot export {self.name} to {self._cache}"
            run_module("export", [self.role, folder, partial, recipe], failure)
        return load(cached)

    def weights_folder(self, may_download: bool) -> Path:
        """Where the weights are that the export was made from."""
        if self._path.is_dir():
            return self._path
        from huggingface_hub import try_to_load_from_cache

        # Unlike a download, this never waits for a network that a robot may not have.
        if isinstance(found := try_to_load_from_cache(self.name, "model.safetensors"), str):
            return Path(found).parent
        if not may_download:
            raise InputError(
                f"only the export of {self.name} is here, not its weights: "
                "run hat-tracker prepare --set inference.backend=torch"
            )
        return self._download()

    def _folder_identity(self) -> str:
        """Name a folder by its contents, so that retrained weights are exported again."""
        digest = hashlib.sha256()
        for pattern in _MODEL_FILES:
            files = sorted(self._path.glob(pattern))
            if not files:
                raise InputError(f"{self.role}.model: the folder {self._path} has no {pattern}")
            for file in files:
                digest.update(file.read_bytes())
        # Only the detectors of a fixed input size take anything from their processor.
        processor, config = self._path / _PROCESSOR_FILE, self._path / "config.json"
        if self.role == "detector" and processor.is_file() and b'"detr"' not in config.read_bytes():
            digest.update(processor.read_bytes())
        return digest.hexdigest()[:16]

    def _download(self) -> Path:
        from huggingface_hub import snapshot_download

        _log.info("downloading %s from huggingface.co (once)", self.name)
        try:
            patterns = [*_MODEL_FILES, _PROCESSOR_FILE]
            return Path(snapshot_download(self.name, allow_patterns=patterns))
        except Exception as error:  # the hub's, the HTTP client's or the disk's
            raise InputError(
                f"{self.role}.model: {self.name} is not a local path and cannot be downloaded "
                f"({first_line(error)}). "
                "With no internet, run `hat-tracker prepare` elsewhere and copy its cache folder"
            ) from error
