"""Arguments and exit codes. Commands are imported late, so that `--help` is quick."""

import argparse
import importlib
import logging
import signal
import sys
from pathlib import Path

from hat_tracker_ros.errors import InputError

INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    settings = argparse.ArgumentParser(add_help=False)
    settings.add_argument("--config", type=Path, metavar="FILE", help="a ROS parameter file")
    settings.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="one setting, such as detector.classes=[person]; may be repeated",
    )
    parser = argparse.ArgumentParser(prog="hat-tracker", description="Multi-object tracking.")
    commands = parser.add_subparsers(dest="command", required=True)

    track = commands.add_parser("track", parents=[settings], help="track a recording")
    track.add_argument(
        "source", type=Path, help="a video, a MOTChallenge sequence or a folder of sequences"
    )
    track.add_argument(
        "--out",
        type=Path,
        action="append",
        required=True,
        metavar="PATH",
        help=".txt for MOTChallenge rows, .mp4 for an annotated video, or a folder for one "
        "<sequence>.txt each; may be repeated",
    )
    _add_frame_choice(track)
    track.add_argument(
        "--detections", action="store_true", help="read det/det.txt in place of running a detector"
    )
    track.add_argument(
        "--no-images", action="store_true", help="with --detections: track on boxes alone"
    )

    score = commands.add_parser("eval", help="score results against labels")
    score.add_argument("results", type=Path, help="a .txt file, or a folder of <sequence>.txt")
    score.add_argument(
        "ground_truth", type=Path, help="a gt.txt, a MOTChallenge sequence or a folder of sequences"
    )
    looks = commands.add_parser(
        "discriminability", parents=[settings], help="measure an embedder, with and without HAT"
    )
    looks.add_argument("sequences", type=Path, help="MOTChallenge sequences with gt/gt.txt")
    for command in (score, looks):
        command.add_argument("--json", action="store_true", help="print JSON in place of a table")
        _add_frame_choice(command)

    train = commands.add_parser("train", help="train TrackSSM and the link scorer")
    data = train.add_mutually_exclusive_group(required=True)
    data.add_argument("data", type=Path, nargs="?", help="MOTChallenge sequences with gt/gt.txt")
    data.add_argument("--synthetic", action="store_true", help="train on invented scenes alone")
    train.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    train.add_argument(
        "--rounds", type=int, default=30, help="about a minute each (default: %(default)s)"
    )
    train.add_argument("--seed", type=int, default=0)

    commands.add_parser(
        "prepare", parents=[settings], help="download and export the models, for use offline"
    )
    return parser


def _add_frame_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stride", type=int, default=1, metavar="N", help="take every Nth frame")
    parser.add_argument("--second-half", action="store_true", help="skip the first half")


def main(argv: list[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hat_tracker_ros").setLevel(logging.INFO)
    # Unwinding, as on Ctrl-C, removes partial files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        importlib.import_module(f"hat_tracker_ros.cli.{arguments.command}").run(arguments)
    except (InputError, OSError) as error:
        print(f"hat-tracker: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hat-tracker: interrupted; unfinished files were removed", file=sys.stderr)
        return INTERRUPTED
    return 0
