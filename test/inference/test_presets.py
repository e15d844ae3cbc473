"""Presets that are ONNX files, downloaded from a server on loopback."""

import hashlib
import logging
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from hat_tracker_ros.config import Config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference.presets import PRESETS, PublishedFile
from hat_tracker_ros.pipeline import Pipeline


@pytest.fixture
def publisher(shared, yolox, tmp_path, monkeypatch):
    """Serves both presets. The checksum of `person-reid` is the real one."""
    folder, requests = tmp_path / "served", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shutil.copyfile(yolox, folder / "detector")
    shutil.copyfile(shared / "models" / "person_reid_0287.onnx", folder / "embedder")
    for role, name, checksum in (
        ("detector", "yolox-nano", f"sha256:{hashlib.sha256(yolox.read_bytes()).hexdigest()}"),
        ("embedder", "person-reid", PRESETS["embedder"]["person-reid"].checksum),
    ):
        monkeypatch.setitem(PRESETS[role], name, PublishedFile(f"{address}/{role}", checksum))

    def stop():
        server.shutdown()
        server.server_close()

    yield SimpleNamespace(address=address, folder=folder, requests=requests, stop=stop)
    stop()


@pytest.fixture
def start(tmp_path):
    settings = {"detector.model": "YOLOX-nano", "embedder.model": "person-reid"}
    settings |= {"inference.cache_dir": str(tmp_path / "cache"), "inference.backend": "onnxruntime"}
    return partial(Pipeline, Config.from_flat(settings))


def test_presets_are_announced_downloaded_once_and_track(
    publisher, start, frames, tmp_path, caplog
):
    with caplog.at_level(logging.INFO):
        start()
    saved = tmp_path / "cache" / "yolox-nano.onnx"
    assert f"downloading {publisher.address}/detector to {saved}" in caplog.text
    assert saved.stat().st_mode & 0o044 == 0o044
    pipeline = start()
    assert publisher.requests == ["/detector", "/embedder"]
    seen = [set(pipeline.process(image, n / 10).ids) for n, image in enumerate(frames[:6])]
    assert len(seen[1] & seen[5]) >= 3


def test_a_damaged_file_is_downloaded_again(publisher, start, tmp_path):
    start()
    (tmp_path / "cache" / "person-reid.onnx").write_bytes(b"cut short")
    start()
    assert publisher.requests == ["/detector", "/embedder", "/embedder"]


def test_another_file_at_the_address_is_never_used(publisher, start, osnet, tmp_path):
    shutil.copyfile(osnet, publisher.folder / "embedder")
    with pytest.raises(InputError, match=r"embedder\.model: .* not the file with the checksum sha"):
        start()
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["yolox-nano.onnx"]


def test_without_a_network_the_error_says_what_to_put_where(publisher, start, tmp_path):
    publisher.stop()
    for role, name in (("detector", "yolox-nano"), ("embedder", "person-reid")):
        with pytest.raises(InputError, match="Connection refused") as error:
            start()
        assert f"{publisher.address}/{role}" in str(error.value)
        wanted = tmp_path / "cache" / f"{name}.onnx"
        assert str(error.value).endswith(str(wanted))
        wanted.write_text("<html>")
        with pytest.raises(InputError, match="is there has the wrong checksum"):
            start()
        shutil.copyfile(publisher.folder / role, wanted)
    assert set(start().engines) == {"detector", "embedder"}
