import subprocess
import sys

import pytest

from bag_helpers import NO_MODELS, run, walk, write_file
from hat_tracker_ros.files import atomic_path

HOLDER = """
import sys
from pathlib import Path
from hat_tracker_ros.files import atomic_path
with atomic_path(Path(sys.argv[1])) as partial:
    print(partial.write_text("half"), flush=True)
    input()
"""


def test_the_scratch_of_a_killed_run_is_cleared_and_that_of_a_running_one_is_not(tmp_path):
    def write():
        with atomic_path(tmp_path / "b.txt") as partial:
            partial.write_text("whole")
        return len(list(tmp_path.glob(".partial-*/a.txt")))

    command = [sys.executable, "-c", HOLDER, tmp_path / "a.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert write() == 1
        holder.kill()
    assert write() == 0 and [path.name for path in tmp_path.iterdir()] == ["b.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["txt", "mp4", "mcap", "db3"])
def test_a_full_disk_is_named_with_its_file(ending, tmp_path):
    bag, out = write_file(tmp_path / "in.mcap", walk()), tmp_path / "out" / f"r.{ending}"
    command = ["prlimit", "--fsize=100", sys.executable, "-B", "-m", "hat_tracker_ros.cli"]
    result = subprocess.run([*command, "track", bag, *NO_MODELS, "--out", out], capture_output=True)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 1 and f"cannot write {out}: " in line
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("name", ["caf\udce9", "a?b#c%41 'd\"", "-", "\N{SNOWMAN}" * 80])
def test_any_name_can_be_read_and_written(name, tmp_path):
    for ending in ("mcap", "db3"):
        bag = write_file(tmp_path / f"in.{ending}", walk()).rename(tmp_path / f"{name}.{ending}")
        outs = [tmp_path / ending / f"{name}.{kind}" for kind in ("txt", "mp4", "mcap", "db3")]
        options = [*(f"--out={out}" for out in outs), f"--cache={tmp_path}/cache"]
        assert run("track", bag, *NO_MODELS, *options) == 0
        assert (
            run("eval", outs[2], outs[0], f"--source={bag}", f"--report={tmp_path}/{name}.html")
            == 0
        )
        assert all(out.stat().st_size for out in outs)
