import numpy as np
import pytest

from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.vision.embedder import Embedder

# Three walkers in the footage's first frame.
WALKERS = np.array([[252, 218, 284, 308], [500, 157, 530, 235], [640, 240, 685, 322]], float)


@pytest.mark.parametrize(("fixture", "dimensions"), [(None, 416), ("osnet", 512)])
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


def test_the_engines_agree(frames):
    first, second = (
        Embedder(EmbedderConfig(), InferenceConfig(backend=name)).embed(frames[0], WALKERS)
        for name in ("auto", "onnxruntime")
    )
    assert (first * second).sum(1) == pytest.approx(1, abs=0.02)


def test_a_detector_is_no_embedder(yolox):
    with pytest.raises(InputError, match="not a ReID model"):
        Embedder(EmbedderConfig(model=str(yolox)), InferenceConfig())
