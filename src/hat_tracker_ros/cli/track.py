"""`hat-tracker track`."""

import sys
from argparse import Namespace

from tqdm import tqdm

from hat_tracker_ros.cli.interrupts import polite_stop
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.limits import MAX_DETECTOR_LAG
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.jobs import Job, in_parallel, in_turn
from hat_tracker_ros.offline.outputs import BAG_SUFFIXES, output_paths
from hat_tracker_ros.offline.recordings import find_recordings
from hat_tracker_ros.offline.run import Plan, Summary
from hat_tracker_ros.offline.sources import open_source


def run(arguments: Namespace) -> None:
    plan = _plan(arguments)
    recordings = find_recordings(arguments.source)
    sources = [open_source(path, plan.selection, plan.config) for path in recordings]
    outputs = output_paths(arguments.out, sources, plan.selection.images)
    jobs = [Job(*job) for job in zip(recordings, sources, outputs, strict=True)]
    models = plan.load_models()  # also before parallel jobs, so that an export is made once
    total, damage = sum(source.length for source in sources), list[str]()
    with tqdm(total=total, unit="frame", leave=False, disable=None) as bar, polite_stop() as stop:

        def goes_on(frames: int) -> bool:
            bar.update(frames)
            return not stop.is_set()

        if (count := min(arguments.jobs, len(jobs))) > 1:
            del models
            summaries = in_parallel(plan, count, jobs, goes_on)
        else:
            summaries = in_turn(plan, models, jobs, goes_on)
        for summary in summaries:
            _tell(summary)
            damage += filter(None, [summary.remarks.damage])
    if stop.is_set():
        raise KeyboardInterrupt("the files named above are valid, and end where it stopped")
    if damage:
        raise InputError(f"{'; '.join(damage)}. The results cover what could be read")


def _plan(arguments: Namespace) -> Plan:
    detections = arguments.detections or bool(arguments.detections_topic)
    if arguments.no_images and not detections:
        raise InputError("--no-images needs --detections")
    if arguments.no_images and arguments.topic:
        raise InputError("--topic names the images; leave out --no-images")
    if arguments.jobs < 1:
        raise InputError(f"--jobs must be at least 1, got {arguments.jobs}")
    if not 0 <= (latency := arguments.detector_latency) <= MAX_DETECTOR_LAG:
        raise InputError(
            f"--detector-latency must be from 0 to {MAX_DETECTOR_LAG:g} seconds, got {latency:g}"
        )
    writes_bag = any(out.suffix.lower() in BAG_SUFFIXES for out in arguments.out)
    for option, is_given in (
        ("--overlay", arguments.overlay),
        ("--depth-topic", arguments.depth_topic),
        ("--camera-info-topic", arguments.camera_info_topic),
    ):
        if is_given and not writes_bag:
            raise InputError(f"{option} needs an --out that ends in .mcap or .db3")
    if arguments.overlay and arguments.no_images:
        raise InputError("--overlay needs images; leave out --no-images")
    selection = Selection(
        arguments.stride,
        arguments.second_half,
        detections,
        not arguments.no_images,
        arguments.fps,
        arguments.topic,
        arguments.detections_topic,
        arguments.depth_topic,
        arguments.camera_info_topic,
    )
    config = load_config(arguments.config, arguments.set)
    if config.detector.max_rate and not latency:
        print(
            "every frame is detected: detector.max_rate needs --detector-latency", file=sys.stderr
        )
    return Plan(config, selection, arguments.cache, arguments.overlay, latency, _target(arguments))


def _target(arguments: Namespace) -> int | str | None:
    wanted: str | None = arguments.follow
    if wanted is None:
        return None
    if not any(out.suffix.lower() in (".mp4", *BAG_SUFFIXES) for out in arguments.out):
        raise InputError("--follow needs an --out that ends in .mp4, .mcap or .db3")
    if wanted != "nearest" and not (wanted.isdecimal() and int(wanted)):
        raise InputError(f"--follow must be a track's ID or nearest, got {wanted!r}")
    return wanted if wanted == "nearest" else int(wanted)


def _tell(summary: Summary) -> None:
    reused = f" with saved {summary.reused}" if summary.reused else ""
    tqdm.write(
        f"{summary.name}: {summary.tracks} tracks in {summary.frames} frames, "
        f"{summary.frames / summary.seconds:.1f} frames/s{reused} "
        f"-> {', '.join(map(str, summary.paths))}"
    )
    for line in summary.remarks.lines():
        tqdm.write(f"{summary.name}: {line}", sys.stderr)
