"""`hat-tracker prepare`."""

import platform
from argparse import Namespace

import numpy as np

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.store import cache_folder
from hat_tracker_ros.pipeline import Pipeline
from hat_tracker_ros.vision.sample import sample_scene

TIMED_FRAMES = 5
WIDTH, HEIGHT = 1280, 720


def run(arguments: Namespace) -> None:
    config = load_config(arguments.config, arguments.set)
    _print_findings()
    pipeline = Pipeline(config)
    print("\nModels")
    for role, engine in pipeline.engines.items():
        _print_line(role, f"{getattr(config, role).model} on {engine}")
    _print_line("cache", cache_folder(config.inference))
    _print_times(pipeline)
    print("\nThe models are ready: starting with these settings needs no network.")


def _print_findings() -> None:
    print("This computer")
    _print_line("system", f"{platform.machine()}, Python {platform.python_version()}")
    if not backends.has_nvidia_driver():
        _print_line("GPU", "none found")
    else:
        _print_line("GPU", backends.torch_obstacle() or backends.gpu_name())
    print("\nEngines")
    for backend in backends.BACKENDS:
        cause = backends.obstacle(backend)
        _print_line(backend, f"missing: {cause}" if cause else backends.version(backend))


def _print_times(pipeline: Pipeline) -> None:
    image, boxes = sample_scene(WIDTH, HEIGHT)
    seconds = []
    for index in range(1 + TIMED_FRAMES):
        pipeline.process(image, index / 30)
        seconds.append(list(pipeline.stage_seconds.values()))
    typical = np.mean(seconds[1:], axis=0)  # not the median, as most frames embed nothing
    print(f"\nTime for a drawn {WIDTH} x {HEIGHT} frame with {len(boxes)} people")
    for stage, taken in zip(pipeline.stage_seconds, typical, strict=True):
        _print_line(stage, f"{1000 * taken:.1f} ms")
    _print_line("in all", f"{1000 * typical.sum():.1f} ms, {1 / typical.sum():.1f} frames/s")


def _print_line(name: str, value: object) -> None:
    print(f"  {name:<15}{value}", flush=True)
