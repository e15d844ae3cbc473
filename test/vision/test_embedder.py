import numpy as np
import pytest

from hat_tracker_ros.config import Config, EmbedderConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.frame import Frame
from hat_tracker_ros.stream.models import Models
from hat_tracker_ros.tracking import Detections
from hat_tracker_ros.vision.embedder import SHIPPED_PERSON_VALUES, Embedder

# Three walkers in the footage's first frame.
WALKERS = np.array([[252, 218, 284, 308], [500, 157, 530, 235], [640, 240, 685, 322]], float)


@pytest.mark.parametrize(("fixture", "dimensions"), [(None, 544), ("osnet", 512)])
def test_a_shifted_crop_is_nearest_to_its_own_person(fixture, dimensions, frames, request):
    options = {"model": str(request.getfixturevalue(fixture))} if fixture else {}
    embedder = Embedder(EmbedderConfig(**options), InferenceConfig())
    first = embedder.embed(frames[0], WALKERS)
    # More than one batch, and one box off the image.
    shifted = embedder.embed(frames[0], np.vstack([[-9, -9, -1, -1], *[WALKERS + 2] * 7]))
    assert first.shape == (3, dimensions)
    assert not shifted[0].any()
    similarity = shifted[1:] @ first.T / np.linalg.norm(first, axis=1)
    assert similarity.argmax(1).tolist() == [0, 1, 2] * 7


@pytest.mark.parametrize("name", ["default", "person_reid_0287.onnx"])
def test_the_engines_agree(name, frames, shared):
    config = EmbedderConfig(model=name if name == "default" else str(shared / "models" / name))
    first, second = (
        Embedder(config, InferenceConfig(backend=backend)).embed(frames[0], WALKERS)
        for backend in ("auto", "onnxruntime")
    )
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    assert (first * second).sum(1) / lengths == pytest.approx(1, abs=0.02)


def test_a_model_that_gives_only_nan_is_refused(shared, monkeypatch):
    monkeypatch.setattr(
        "hat_tracker_ros.inference.onnxruntime_engine.needs_epsilon", lambda _: False
    )
    config = EmbedderConfig(model=str(shared / "models" / "person_reid_0287.onnx"))
    with pytest.raises(InputError, match="gives only NaN or infinity on onnxruntime"):
        Embedder(config, InferenceConfig(backend="onnxruntime"))


def test_the_default_needs_no_download_or_cache(frames, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    embedder = Embedder(EmbedderConfig(), InferenceConfig(cache_dir=str(tmp_path), backend="torch"))
    assert embedder.embed(frames[0], WALKERS).any(axis=1).all() and not list(
        tmp_path.glob("*.onnx")
    )


@pytest.mark.parametrize("name", ["default", "osnet_x0_25_msmt17.onnx", "person_reid_0287.onnx"])
def test_the_prior_is_near_what_real_strangers_score(name, frames, shared):
    model = name if name == "default" else str(shared / "models" / name)
    embedder = Embedder(EmbedderConfig(model=model), InferenceConfig())
    found, (mean, deviation) = embedder.embed(frames[0], WALKERS), embedder.stranger_prior
    found /= np.linalg.norm(found, axis=1, keepdims=True)
    real = (found @ found.T)[np.triu_indices(3, 1)].mean()
    assert -1 < (mean - real) / deviation < 2.5  # too high is the safe side
    assert deviation < 0.25 * (1 - mean) + 0.05


def test_a_detector_is_no_embedder(yolox):
    with pytest.raises(InputError, match="not a ReID model"):
        Embedder(EmbedderConfig(model=str(yolox)), InferenceConfig())


def test_things_are_described_without_the_values_that_were_trained_on_people(frames):
    def embedded(name):
        frame = Frame(1, 0, frames[0], Detections(WALKERS, np.ones(3)))
        return models.embed(frame, [name], np.arange(3))[:, :SHIPPED_PERSON_VALUES].any()

    models = Models(Config(), detect=False)
    assert [embedded(name) for name in ("Pedestrian", "", "0", "chair")] == [
        True,
        True,
        True,
        False,
    ]
