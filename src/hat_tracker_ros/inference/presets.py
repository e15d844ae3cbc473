"""Models by name. A name stands for a hub model, or for an ONNX file that its makers publish."""

import logging
from pathlib import Path
from typing import NamedTuple

from hat_tracker_ros.errors import InputError, first_line
from hat_tracker_ros.inference.engine import Role


class PublishedFile(NamedTuple):
    address: str
    checksum: str


_YOLOX = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0"
_OPEN_MODEL_ZOO = "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2023.0"
PRESETS: dict[Role, dict[str, str | PublishedFile]] = {
    "detector": {
        "detr": "facebook/detr-resnet-50",
        "dfine-nano": "ustc-community/dfine-nano-coco",
        "dfine-small": "ustc-community/dfine-small-coco",
        "rtdetr-v2": "PekingU/rtdetr_v2_r18vd",
        "rf-detr-nano": "Roboflow/rf-detr-nano",
        "yolox-nano": PublishedFile(
            f"{_YOLOX}/yolox_nano.onnx",
            "sha256:c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d",
        ),
        "yolox-tiny": PublishedFile(
            f"{_YOLOX}/yolox_tiny.onnx",
            "sha256:427cc366d34e27ff7a03e2899b5e3671425c262ea2291f88bb942bc1cc70b0f7",
        ),
    },
    "embedder": {
        # The zoo keeps model 0287 in a file that is named 0267.
        "person-reid": PublishedFile(
            f"{_OPEN_MODEL_ZOO}/models_bin/1/person-reidentification-retail-0287"
            "/person-reidentification-retail-0267.onnx",
            "sha384:c650c97722d597efd65fe041d67e17658d776c45d56736b817264ec544d8a9b5"
            "a5e8cdc1a0920cc2aada61151c1a9191",
        ),
    },
}

_log = logging.getLogger(__name__)


def fetch(file: PublishedFile, path: Path, setting: str) -> None:
    """Download the file to `path`, unless it is there and has its checksum."""
    import pooch

    def announce_and_download(address: str, partial: str, _: object) -> None:
        _log.info("downloading %s to %s (once)", address, path)
        pooch.HTTPDownloader()(address, partial, None)
        Path(partial).chmod(0o644)  # pooch makes it private, and the node may be another user's

    pooch.get_logger().setLevel(logging.WARNING)  # its own notices would miss the node's log
    try:
        pooch.retrieve(*file, path.name, path.parent, downloader=announce_and_download)
    except OSError as error:  # the network's errors are of this kind too
        wrong = "the file that is there has the wrong checksum" if path.is_file() else ""
        raise InputError(
            f"{setting}: cannot download {file.address} ({_root_cause(error)}). "
            f"Get it another way, and save it as {path}{wrong and f' ({wrong})'}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"{setting}: what came from {file.address} is not the file with the checksum "
            f"{file.checksum}, and was deleted. A proxy or a login page may have answered instead"
        ) from error


def _root_cause(error: BaseException) -> str:
    """Such as a failed name look-up, which the HTTP client wraps in a long message."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return first_line(error)
