"""The commands' arguments. This imports nothing heavy, so that `--help` is quick."""

from argparse import ArgumentParser
from pathlib import Path

from hat_tracker_ros.version import VERSION


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="hat-tracker", description="Multi-object tracking.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, add_arguments, text in (
        ("track", _track, "track a recording"),
        ("eval", _eval, "score results against labels, or describe them"),
        ("convert", _convert, "make a bag of a sequence or video, or update an older bag"),
        ("discriminability", _discriminability, "measure an embedder, with and without HAT"),
        ("train", _train, "train the tracker's networks, or an embedder"),
        ("prepare", _add_settings, "download and export the models, for use offline"),
    ):
        add_arguments(commands.add_parser(name, help=text))
    return parser


def _track(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        type=Path,
        help="a bag, a video, a folder of images, a MOTChallenge sequence, or a folder of those",
    )
    add(
        "--out",
        type=Path,
        action="append",
        required=True,
        metavar="PATH",
        help=".txt for MOTChallenge rows, .mp4 for an annotated video, .mcap or .db3 for a bag, or "
        "a folder for one <name>.txt each; {name} stands for the recording's; may be repeated",
    )
    _add_settings(parser)
    _add_frame_choice(parser)
    _add_frame_rate(parser)
    add(
        "--detections",
        action="store_true",
        help="read det/det.txt or a bag's detections in place of running a detector",
    )
    add("--no-images", action="store_true", help="with --detections: track on boxes alone")
    add(
        "--detector-latency",
        type=float,
        default=0.0,
        metavar="SECONDS",
        help="give each frame the tracks that a robot would have if its detector took this long "
        "(default: 0, which detects every frame)",
    )
    add("--follow", metavar="ID|nearest", help="lock on this track, or on the nearest person")
    add("--cache", type=Path, metavar="FOLDER", help="save and reuse detections and embeddings")
    add("--jobs", type=int, default=1, metavar="N", help="track N recordings at a time")
    add = parser.add_argument_group("bags").add_argument
    add("--topic", metavar="NAME", help="the image topic, where there are several")
    add("--detections-topic", metavar="NAME", help="a Detection2DArray topic; implies --detections")
    add("--depth-topic", metavar="NAME", help="depth aligned to the image; adds the 3D topics")
    add(
        "--camera-info-topic",
        metavar="NAME",
        help="the calibration, if it is not beside the image topic; "
        "without depth, it adds 3D from the floor",
    )
    add("--overlay", action="store_true", help="add the annotated images to the output bag")


def _eval(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, help="a .txt file, a bag, or a folder of one for each sequence")
    add(
        "ground_truth",
        type=Path,
        nargs="?",
        help="a gt.txt, a bag, a MOTChallenge sequence, or a folder of bags or sequences",
    )
    add(
        "--compare",
        type=Path,
        action="append",
        default=[],
        metavar="RESULTS",
        help="another run to show beside the first; may be repeated",
    )
    add("--classes", metavar="NAMES", help="the results' classes to score, with commas between")
    add("--report", type=Path, metavar="PAGE", help="write one self-contained HTML page")
    add("--source", type=Path, help="the recording, if the ground truth does not hold its images")
    _add_json(parser)
    _add_frame_choice(parser)
    _add_frame_rate(parser)
    add = parser.add_argument_group("bags").add_argument
    add("--results-topic", metavar="NAME", help="default: the one that ends in /tracks")
    add("--truth-topic", metavar="NAME", help="default: the one named like ground_truth")
    add("--topic", metavar="NAME", help="the topic that was tracked, where there are several")


def _convert(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, help="a MOTChallenge sequence, a video, a folder of images or a bag")
    add("--out", type=Path, required=True, metavar="BAG", help="an .mcap or .db3 file")
    add(
        "--images",
        choices=("jpeg", "png", "raw", "none"),
        help="how images are stored (default: jpeg)",
    )
    add("--labels", type=Path, metavar="FILE", help="ground truth, in place of gt/gt.txt")
    _add_frame_rate(parser)


def _discriminability(parser: ArgumentParser) -> None:
    parser.add_argument("sequences", type=Path, help="MOTChallenge sequences with gt/gt.txt")
    _add_settings(parser)
    _add_json(parser)
    _add_frame_choice(parser)


def _train(parser: ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("data", type=Path, nargs="?", help="MOTChallenge sequences with gt/gt.txt")
    data.add_argument("--synthetic", action="store_true", help="train on invented scenes alone")
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--teacher",
        metavar="FILE.onnx",
        help="train an embedder instead, to imitate this ReID model; the sequences need images",
    )
    part.add_argument(
        "--box-filter-for",
        metavar="WEIGHTS",
        help="keep the network of these weights, and train only the filter that steadies boxes",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    parser.add_argument(
        "--rounds", type=int, default=30, help="about a minute each (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)


def _add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a ROS parameter file")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="one setting, such as detector.classes=[person]; may be repeated",
    )


def _add_frame_choice(parser: ArgumentParser) -> None:
    parser.add_argument("--stride", type=int, default=1, metavar="N", help="take every Nth frame")
    parser.add_argument("--second-half", action="store_true", help="skip the first half")


def _add_frame_rate(parser: ArgumentParser) -> None:
    text = "the frame rate, in place of the times that a video, images or a sequence give"
    parser.add_argument("--fps", type=float, metavar="RATE", help=text)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
