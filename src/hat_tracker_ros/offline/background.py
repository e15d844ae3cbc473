"""Steps on threads of their own, so that reading, detecting, tracking and writing overlap."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TypeVar

Item = TypeVar("Item")
WAITING = 3  # items that may wait, which bounds the memory


def read_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, and the same error at the same place. Close it to stop early."""
    with ThreadPoolExecutor(1, "reader") as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(WAITING))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
        finally:
            for future in coming:
                future.cancel()
            if isinstance(items, Generator):
                thread.submit(items.close)  # only the thread that opened sqlite3 may close it


@contextmanager
def write_behind(
    writer: AbstractContextManager[Callable[[Item], object]],
) -> Iterator[Callable[[Item], None]]:
    """Open, use and close a writer on a thread of its own. Its errors come out of later calls."""
    with ThreadPoolExecutor(1, "writer") as thread, ExitStack() as stack:
        pending: deque[Future[object]] = deque()
        write = thread.submit(writer.__enter__).result()
        stack.push(lambda *failure: thread.submit(writer.__exit__, *failure).result())

        def hand_over(item: Item) -> None:
            pending.append(thread.submit(write, item))
            if len(pending) > WAITING:
                pending.popleft().result()

        yield hand_over
        for future in pending:
            future.result()
