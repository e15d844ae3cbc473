"""Many recordings, in turn or in parallel processes, with one count of frames and one stop."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.frames import Source
from hat_tracker_ros.offline.run import Plan, Run, Summary
from hat_tracker_ros.offline.sources import open_source
from hat_tracker_ros.stream.models import Models

GoesOn = Callable[[int], bool]  # takes the frames done since it was last asked


class Job(NamedTuple):
    recording: Path
    source: Source
    paths: list[Path]


def in_turn(plan: Plan, models: Models, jobs: list[Job], goes_on: GoesOn) -> Iterator[Summary]:
    for job in jobs:
        if goes_on(0):
            yield Run(plan, models, job.source, job.paths).track(lambda: goes_on(1))


def in_parallel(plan: Plan, count: int, jobs: list[Job], goes_on: GoesOn) -> Iterator[Summary]:
    """After an error, the jobs that are under way are finished, and no more are begun."""
    context = multiprocessing.get_context("spawn")  # engines' threads do not survive a fork
    done, stops = context.Value("q", 0), context.Event()
    waiting, running = sorted(jobs, key=lambda job: job.source.length), set[Future[Summary]]()
    counted, errors, shared = 0, list[BaseException](), (_sharing_cores(plan, count), done, stops)
    with ProcessPoolExecutor(count, context, _start, shared) as pool:
        try:
            while waiting or running:
                while waiting and len(running) < count:
                    running.add(_submit(pool, waiting.pop()))  # the longest first
                ended, running = wait(running, 0.1, FIRST_COMPLETED)
                errors += [error for future in ended if (error := future.exception())]
                before, counted = counted, done.value
                if not goes_on(counted - before):
                    stops.set()
                if errors or stops.is_set():
                    waiting.clear()
                yield from (future.result() for future in ended if not future.exception())
        finally:
            stops.set()
        if any(isinstance(error, BrokenProcessPool) for error in errors):
            for process in multiprocessing.active_children():
                process.kill()  # the pool's own SIGTERM is blocked
            raise InputError("a process was killed, perhaps for want of memory; lower --jobs")
    if errors:
        raise errors[0]


def _submit(pool: ProcessPoolExecutor, job: Job) -> Future[Summary]:
    """A new process inherits the blocked signals. The parent passes them on, between frames."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    try:
        return pool.submit(_work, job.recording, job.paths)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _sharing_cores(plan: Plan, count: int) -> Plan:
    inference = plan.config.inference
    threads = inference.threads or max((os.cpu_count() or 1) // count, 1)
    changed = {"inference": inference.model_copy(update={"threads": threads})}
    return replace(plan, config=plan.config.model_copy(update=changed))


_worker: dict[str, Any] = {}  # filled only in a process of the pool


def _start(plan: Plan, done: Any, stops: Any) -> None:
    logging.disable(logging.WARNING)  # the parent has said it all
    _worker.update(plan=plan, done=done, stops=stops, load_models=cache(plan.load_models))
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(recording: Path, paths: list[Path]) -> Summary:
    plan, done, stops = _worker["plan"], _worker["done"], _worker["stops"]

    def goes_on() -> bool:
        with done.get_lock():
            done.value += 1
        return not stops.is_set()

    source = open_source(recording, plan.selection, plan.config)
    return Run(plan, _worker["load_models"](), source, paths).track(goes_on)
