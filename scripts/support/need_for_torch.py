"""Open the models, and print when they need the export extra: never, once or always.

Takes the arguments of `hat-tracker prepare`.
"""

import logging
import sys

from hat_tracker_ros.cli.arguments import build_parser
from hat_tracker_ros.config import Config
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.errors import InputError, MissingExtraError
from hat_tracker_ros.inference import backends
from hat_tracker_ros.stream.models import Models


def need(config: Config) -> str:
    wants_gpu = config.inference.backend in ("auto", *backends.GPU_BACKENDS)
    uses_gpu = wants_gpu and backends.has_nvidia_driver()
    # On the CPU, so that a GPU engine's lack of torch is no error yet.
    on_cpu = config.inference.model_copy(update={"backend": "onnxruntime"})
    try:
        models = Models(config.model_copy(update={"inference": on_cpu})).loaded.values()
    except MissingExtraError:
        return "always" if uses_gpu else "once"
    return "always" if uses_gpu and not all(one.stored.is_onnx_file for one in models) else "never"


def main() -> None:
    arguments = build_parser().parse_args(["prepare", *sys.argv[1:]])
    logging.basicConfig(format="%(message)s")
    for module in ("presets", "store"):  # which announce their downloads
        logging.getLogger(f"hat_tracker_ros.inference.{module}").setLevel(logging.INFO)
    try:
        print(need(load_config(arguments.config, arguments.set)))
    except InputError as error:
        sys.exit(f"install: {error}")


if __name__ == "__main__":
    main()
