import sys
import sysconfig

from hat_tracker_ros.install_advice import extra_advice, pip_advice


def test_a_python_that_refuses_pip_is_not_told_to_use_it(tmp_path, monkeypatch):
    (tmp_path / "EXTERNALLY-MANAGED").touch()
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    monkeypatch.setattr(sys, "prefix", "/a/venv")
    assert pip_advice("av>=14") == f"run {sys.executable} -m pip install 'av>=14'"
    monkeypatch.setattr(sys, "prefix", sys.base_prefix)
    assert "refuses pip: run scripts/install" in pip_advice("av>=14")


def test_a_robot_is_sent_to_the_scripts_that_keep_its_packages(root, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(root / ".venv-robot"))
    *_, script, extra = extra_advice("video").split()
    assert (root / script).is_file() and extra == "video"
    setting = "detector.model=detr"
    assert extra_advice("export", setting) == f"run {root}/scripts/install --set {setting}"
