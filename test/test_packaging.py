"""pip installs, in a venv with no ROS and no torch, used from outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from hat_tracker_ros.offline.motchallenge import read_rows

ROS_VARIABLES = ("PYTHONPATH", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "VIRTUAL_ENV")
pytestmark = pytest.mark.slow


def run(*command, cwd, check=True, **variables):
    clean = {name: value for name, value in os.environ.items() if name not in ROS_VARIABLES}
    result = subprocess.run(command, cwd=cwd, env=clean | variables, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def repository(root, tmp_path_factory):
    """The files that git would hold, uncommitted changes included."""
    copy = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=root)
    for name in listed.stdout.splitlines():
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Snapshot"]):
        run("git", *step, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.usefixtures("default_pipeline")
def test_installed_package_tracks_a_video_offline(origin, repository, venv, clip, tmp_path):
    requirement = f"git+file://{repository}"
    if origin == "wheel":
        run(venv / "pip", "wheel", "--no-deps", repository, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    run(venv / "pip", "uninstall", "--yes", "hat_tracker_ros", cwd=tmp_path)
    run(venv / "pip", "install", "--no-compile", requirement, cwd=tmp_path)

    # This venv has no hub client, so the cached exports are all that it can use.
    command = [venv / "hat-tracker", "track", clip, "--out", "r.txt"]
    run(*command, cwd=tmp_path)
    rows = read_rows(tmp_path / "r.txt").by_frame()
    assert len(set(rows[1].ids) & set(rows[6].ids)) >= 3

    uncached = run(*command, cwd=tmp_path, check=False, XDG_CACHE_HOME=str(tmp_path))
    assert uncached.returncode == 1
    assert 'pip install ".[export]"' in uncached.stderr
