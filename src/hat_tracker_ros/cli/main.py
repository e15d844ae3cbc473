"""Exit codes. Commands are imported late, so that `--help` is quick."""

import importlib
import io
import logging
import signal
import sys

from hat_tracker_ros.cli.arguments import build_parser
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.runtime_check import require_onnxruntime

INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be text
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hat_tracker_ros").setLevel(logging.INFO)
    # Unwinding, as on Ctrl-C, removes partial files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments.command == "prepare":
            require_onnxruntime()
        importlib.import_module(f"hat_tracker_ros.cli.{arguments.command}").run(arguments)
    except (InputError, OSError) as error:
        print(f"hat-tracker: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        outcome = str(interrupt) or "unfinished files were removed"
        print(f"hat-tracker: interrupted; {outcome}", file=sys.stderr)
        return INTERRUPTED
    return 0
