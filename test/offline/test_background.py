import time
from contextlib import closing, contextmanager

import pytest

from hat_tracker_ros.offline.background import WAITING, read_ahead, write_behind


def test_reading_ahead_is_bounded_and_ends_with_its_reader():
    taken = []

    def numbers():
        try:
            for number in range(1, 1000):
                taken.append(number)
                yield number
        finally:
            taken.append("closed")

    with closing(read_ahead(numbers())) as ahead:
        assert [next(ahead), next(ahead)] == [1, 2]
        time.sleep(0.05)
    assert taken[-1] == "closed" and len(taken) <= 3 + WAITING


def test_an_error_in_reading_comes_after_the_items_before_it():
    got = []
    with pytest.raises(ZeroDivisionError):
        got.extend(read_ahead(6 // number for number in (3, 2, 0, 1)))
    assert got == [2, 3]


@pytest.mark.parametrize("count", [1, 20])
def test_an_error_in_writing_reaches_the_caller_and_the_file_is_not_finished(count):
    finished = []

    @contextmanager
    def writer():
        yield lambda number: 1 / number
        finished.append(True)

    with pytest.raises(ZeroDivisionError), write_behind(writer()) as write:
        for number in range(count):
            write(number)
    assert not finished
