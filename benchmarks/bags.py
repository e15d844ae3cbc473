"""What reading and writing add to the pipeline, and how a run grows with the bag's length."""

import itertools
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from common import DATA, PEOPLE, YOLOX_NANO, machine
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.offline.bags.conversion import write_recording
from hat_tracker_ros.offline.frames import Selection, stamped_frame
from hat_tracker_ros.offline.run import Plan, Run
from hat_tracker_ros.offline.sources import open_source
from hat_tracker_ros.pipeline import Pipeline
from tables import print_heading, print_row

SETTINGS = [f"detector.model={YOLOX_NANO}", PEOPLE]
VIDEOS = {"640 x 480": DATA / "mot15/TUD-Stadtmitte", "1920 x 1080": DATA / "mot17/MOT17-09"}
FRAMES, ROUNDS = 75, 3
CASES = (("raw", ".mcap"), ("jpeg", ".mcap"), ("jpeg", ".db3"), ("jpeg", ".mp4"))


def first_frames(recording: Path) -> list[Frame]:
    return list(itertools.islice(open_source(recording, Selection()).frames, FRAMES))


def make_bag(folder: Path, frames: list[Frame], encoding: str, count: int = FRAMES) -> Path:
    """A longer bag plays the frames forwards and backwards in turn."""
    path, step = Path(tempfile.mkdtemp(dir=folder)) / "in.mcap", frames[1].stamp - frames[0].stamp
    looped = itertools.islice(itertools.cycle(frames + frames[::-1]), count)
    stamped = (
        stamped_frame(index + 1, index * step, frame.image) for index, frame in enumerate(looped)
    )
    write_recording(path, stamped, encoding, None, None)
    return path


def overhead(folder: Path) -> None:
    plan = Plan(load_config(None, SETTINGS), Selection())
    models, pipeline = plan.load_models(), Pipeline(plan.config)

    def alone(frames: list[Frame]) -> None:
        pipeline.start_over()
        for frame in frames:
            pipeline.process(frame.image, frame.stamp)

    def whole(bag: Path, suffix: str) -> None:
        outputs = [folder / f"out{suffix}", folder / "out.txt"]
        Run(plan, models, open_source(bag, plan.selection), outputs).track()

    figures = ("pipeline alone, ms", "whole run, ms", "added, %", "CPU time added, %")
    print_heading("images", "bag", "output", *figures)
    for size, video in VIDEOS.items():
        for encoding, suffix in CASES:
            bag = make_bag(folder, first_frames(video), encoding)
            frames = first_frames(bag)
            times = [(timed(alone, frames), timed(whole, bag, suffix)) for _ in range(ROUNDS)]
            own, total = 1000 * np.median(times, axis=0) / FRAMES
            print_row(size, encoding, f"{suffix}, .txt", own[0], total[0], *100 * (total / own - 1))
            bag.unlink()


def timed(work, *arguments) -> tuple[float, float]:
    """Seconds on the clock, and of all threads on the CPU."""
    clock, processor = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - clock, time.process_time() - processor


def track(bag: Path, *options: str) -> tuple[float, float, float]:
    """The command's seconds in all and on its frames, and its peak memory in megabytes."""
    command = [sys.executable, "-m", "hat_tracker_ros.cli", "track", bag, *options]
    command += [f"--out={bag.with_name('out.mcap')}", *(f"--set={one}" for one in SETTINGS)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        peak = 0.0
        # The child's own ru_maxrss would start from this process's.
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) / 1024 if found else peak
            time.sleep(0.05)
        count, rate = re.search(r"in (\d+) frames, ([\d.]+)", process.stdout.read()).groups()
    return time.perf_counter() - started, int(count) / float(rate), peak


def growth(folder: Path) -> None:
    frames, rows = first_frames(VIDEOS["640 x 480"]), {}
    for count in (2 * FRAMES, 20 * FRAMES):
        bag = make_bag(folder, frames, "raw", count)
        rows[f"{count} frames, {bag.stat().st_size / 2**20:.0f} MB"] = track(bag)
    cache = f"--cache={folder / 'saved'}"
    rows["the long one, saving"] = track(bag, cache)
    rows["the long one, reusing"] = track(bag, cache, "--set=tracker.birth_score=0.7")
    print_heading("raw 640 x 480 bag", "command, s", "frames alone, s", "peak memory, MB")
    for name, figures in rows.items():
        print_row(name, *figures)


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        overhead(Path(scratch))
        growth(Path(scratch))
