"""pip installs, in a venv with no ROS and no torch, used from outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from hat_tracker_ros.offline.motchallenge import read_rows
from hat_tracker_ros.version import VERSION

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
def venv(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    run(folder / "bin" / "pip", "install", "--no-compile", f"{repository}[bags,eval]", cwd=folder)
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

    assert run(venv / "hat-tracker", "--version", cwd=tmp_path).stdout == f"hat-tracker {VERSION}\n"

    uncached = run(*command, cwd=tmp_path, check=False, XDG_CACHE_HOME=str(tmp_path))
    assert uncached.returncode == 1
    assert re.search(rf"run {venv}/python\S* -m pip install .*'transformers\[", uncached.stderr)


def test_the_advice_for_a_missing_extra_works(venv, clip, yolox, tmp_path):
    command = [venv / "hat-tracker", "track", clip, "--out", "r.mp4"]
    command += ["--set", f"detector.model={yolox}"]
    advice = run(*command, cwd=tmp_path, check=False).stderr.partition(": run ")[2]
    run(*shlex.split(advice), cwd=tmp_path)
    run(*command, cwd=tmp_path)
    assert (tmp_path / "r.mp4").stat().st_size


def test_the_extras_bring_no_second_opencv_and_no_torch(venv, tmp_path):
    installed = run(venv / "pip", "list", "--format=freeze", cwd=tmp_path).stdout
    assert (installed.count("opencv"), installed.count("torch")) == (1, 0)


@pytest.mark.usefixtures("default_pipeline")
def test_the_installer_wants_torch_only_for_an_export(root, venv, yolox, tmp_path):
    def need(*settings, **variables):
        script = root / "scripts" / "support" / "need_for_torch.py"
        return run(venv / "python", script, *settings, cwd=tmp_path, **variables).stdout.strip()

    on_cpu = "--set=inference.backend=onnxruntime"
    assert need(on_cpu) == "never"
    assert need(on_cpu, XDG_CACHE_HOME=str(tmp_path)) == "once"
    assert need(f"--set=detector.model={yolox}", XDG_CACHE_HOME=str(tmp_path)) == "never"
    # A library of this name is what shows an NVIDIA driver.
    run("cc", "-shared", "-x", "c", "/dev/null", "-o", "libcuda.so.1", cwd=tmp_path)
    assert need(LD_LIBRARY_PATH=str(tmp_path)) == "always"
    assert need(f"--set=detector.model={yolox}", LD_LIBRARY_PATH=str(tmp_path)) == "never"


def test_ros_and_pip_have_one_version(root):
    assert f"<version>{VERSION}</version>" in (root / "package.xml").read_text()
