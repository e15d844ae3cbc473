"""`hat-tracker track`."""

import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.sources import Selection, Source, open_sources
from hat_tracker_ros.offline.writers import open_writer, output_paths
from hat_tracker_ros.pipeline import Pipeline


def run(arguments: Namespace) -> None:
    if arguments.no_images and not arguments.detections:
        raise InputError("--no-images needs --detections")
    config = load_config(arguments.config, arguments.set)
    selection = Selection(
        arguments.stride, arguments.second_half, arguments.detections, not arguments.no_images
    )
    sources = open_sources(arguments.source, selection)
    outputs = output_paths(arguments.out, sources, selection.images)
    pipeline = Pipeline(config, detect=not selection.detections, embed=selection.images)
    for source, paths in zip(sources, outputs, strict=True):
        _track(pipeline, source, paths)
        pipeline.start_over()


def _track(pipeline: Pipeline, source: Source, paths: list[Path]) -> None:
    started, frame_count, track_count = time.perf_counter(), 0, 0
    with ExitStack() as stack:
        writers = [stack.enter_context(open_writer(path, source.frame_rate)) for path in paths]
        progress = tqdm(source.frames, source.name, source.length, leave=False, disable=None)
        for frame in stack.enter_context(progress):
            tracks = pipeline.process(frame.image, frame.stamp, frame.detections)
            names = [pipeline.class_names[class_id] for class_id in tracks.class_ids]
            for write in writers:
                write(frame, tracks, names)
            frame_count += 1
            track_count = tracks.ids.max(initial=track_count)  # IDs count up from 1
    rate = frame_count / (time.perf_counter() - started)
    print(
        f"{source.name}: {track_count} tracks in {frame_count} frames, {rate:.1f} frames/s "
        f"-> {', '.join(map(str, paths))}"
    )
