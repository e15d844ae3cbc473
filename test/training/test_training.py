from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional

from hat_tracker_ros.cli.main import main
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking import Detections, Tracker, TrackerConfig
from hat_tracker_ros.tracking.association.network import SHIPPED_WEIGHTS, ExportedNetwork
from hat_tracker_ros.training import loop
from hat_tracker_ros.training.clips import draw_clip
from hat_tracker_ros.training.footage import load_footage
from hat_tracker_ros.training.model import TrackerNetwork
from hat_tracker_ros.training.rollout import collect_examples, join
from hat_tracker_ros.training.trackssm import PAPER_SIZE, MambaBlock, TrackSSM, TrackSSMSize

pytestmark = pytest.mark.slow


def new_model():
    torch.manual_seed(0)
    return TrackerNetwork(TrackSSM(TrackSSMSize()))


def tensors(arrays):
    return [torch.from_numpy(array) for array in arrays]


@pytest.fixture(scope="module")
def examples():
    random = np.random.default_rng(99)
    return collect_examples([draw_clip([], random) for _ in range(6)], None, 20, random)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    model = new_model()
    loop.train(model, [], 2, 0, tmp_path_factory.mktemp("run") / "state", clips_per_round=12)
    return model


def test_the_papers_size_has_the_papers_parameter_count():
    count = sum(parameter.numel() for parameter in TrackSSM(PAPER_SIZE).parameters())
    assert round(count / 1e6, 1) == 5.1


@torch.no_grad()
def test_the_unrolled_encoder_equals_mambas_recurrence():
    torch.manual_seed(0)
    block, sequence = MambaBlock(TrackSSMSize(width=16)), torch.randn(3, 6, 16)
    signal, gate = block.expand(block.norm(sequence)).chunk(2, -1)
    padded = functional.pad(signal.mT, (3, 0))
    signal = functional.conv1d(padded, block.kernel.t()[:, None], block.kernel_bias, groups=16)
    signal, state = functional.silu(signal.mT), 0
    for index in range(6):
        now = signal[:, index]
        step, write, read = block.ssm(now)
        state = state * torch.exp(step[:, None] * block.ssm.rates)
        state = state + write[:, :, None] * (step * now)[:, None]
        output = (read[:, :, None] * state).sum(1) + block.ssm.skip * now
        expected = sequence[:, index] + block.project(output * functional.silu(gate[:, index]))
        assert torch.allclose(block(sequence[:, : index + 1]), expected, atol=1e-5)


def test_s2l_asks_each_layer_for_its_share_of_the_step():
    model, step = TrackSSM(TrackSSMSize()), torch.tensor([[3.0, 0, -6, 0]])
    assert model.step_loss([step / 3, step * 2 / 3, step], step) == pytest.approx(0, abs=1e-6)
    assert model.step_loss([step] * 3, step) > 0.5


def test_training_lowers_the_losses_on_unseen_clips(trained, examples):
    scene, *targets = join(examples)
    with torch.no_grad():
        before, after = (
            m.losses(tensors(scene), *tensors(targets)) for m in (new_model(), trained)
        )
    assert after["link"] < before["link"] / 2
    assert after["motion"] < before["motion"]


def test_frames_exported_one_by_one_equal_the_torch_batch(trained, examples, tmp_path):
    trained.export(tmp_path / "weights.onnx")
    network, chosen = ExportedNetwork(str(tmp_path / "weights.onnx")), examples[::40]
    exported = zip(*(network.run(example.scene) for example in chosen), strict=True)
    with torch.no_grad():
        eager = trained(*tensors(join(chosen).scene))
    for ours, theirs in zip(exported, eager, strict=True):
        assert np.concatenate(ours) == pytest.approx(theirs.numpy(), abs=0.02)


def test_a_resumed_run_ends_as_an_unbroken_one(trained, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    run = partial(loop.train, footage=[], checkpoint=tmp_path / "state", clips_per_round=12)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_exported", interrupt)  # first called in the second round
        run(new_model(), rounds=2, seed=0)
    with pytest.raises(InputError, match="another run"):
        run(new_model(), rounds=2, seed=1)
    resumed = TrackerNetwork(TrackSSM(TrackSSMSize()))
    run(resumed, rounds=2, seed=0)
    assert all(map(torch.equal, resumed.parameters(), trained.parameters()))


def test_a_users_own_labels_give_weights_that_load_by_one_setting(tmp_path, monkeypatch):
    (tmp_path / "lab" / "gt").mkdir(parents=True)
    (tmp_path / "lab/seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=90")
    labels = (f"{f},{i},{90 * i + (i - 2) * f},{i},40,99\n" for f in range(1, 91) for i in range(5))
    (tmp_path / "lab/gt/gt.txt").write_text("".join(labels))
    monkeypatch.setattr(loop, "train", partial(loop.train, clips_per_round=30))
    out = tmp_path / "out" / "mine.onnx"
    assert main(["train", str(tmp_path / "lab"), "--out", str(out), "--rounds=1"]) == 0
    assert list(out.parent.iterdir()) == [out]

    tracker = Tracker(TrackerConfig(weights=str(out)))
    for frame in range(9):
        boxes = [[frame, 0, 40 + frame, 99], [90, 1, 130, 100]]
        tracks = tracker.update(Detections(boxes, [0.9, 0.9]), frame / 10)
    assert (tracks.ids.tolist(), tracks.detection_indices.tolist()) == ([1, 2], [0, 1])


def test_the_public_sets_are_cut_to_their_fitting_splits(shared):
    last_frames = [part.rows.frames.max() for part in load_footage(shared / "data")]
    # 13 of DanceTrack's 25 sequences, detected and labelled; then MOT17's first halves.
    assert last_frames[26:33] == [301, 526, 419, 263, 328, 451, 376]


@pytest.mark.parametrize("name", SHIPPED_WEIGHTS)
def test_shipped_weights_are_small_and_ignore_position_and_scale(name, examples):
    assert SHIPPED_WEIGHTS[name].stat().st_size < 5e6
    network, scene = ExportedNetwork(name), examples[30].scene
    larger = scene._replace(track_boxes=scene.track_boxes * 4 + 900, boxes=scene.boxes * 4 + 900)
    first, second = network.run(scene), network.run(larger)
    assert second.predicted_boxes == pytest.approx(first.predicted_boxes * 4 + 900, abs=0.1)
    assert second.link_logits == pytest.approx(first.link_logits, abs=0.02)


def test_other_files_are_refused_as_weights(tmp_path):
    new_model().export(tmp_path / "later.onnx", {"format": "hat_tracker_ros/weights/99"})
    with pytest.raises(InputError, match="has the format hat_tracker_ros/weights/99"):
        Tracker(TrackerConfig(weights=str(tmp_path / "later.onnx")))
    torch.save(new_model().state_dict(), tmp_path / "pickle.pt")
    with pytest.raises(InputError, match="as an ONNX model"):
        Tracker(TrackerConfig(weights=str(tmp_path / "pickle.pt")))


@pytest.mark.slow
def test_an_embedder_learns_from_its_teacher(shared, osnet, tmp_path, monkeypatch):
    from hat_tracker_ros.config import EmbedderConfig, InferenceConfig
    from hat_tracker_ros.training.embedder import distil
    from hat_tracker_ros.vision.embedder import Embedder
    from hat_tracker_ros.vision.sample import sample_scene

    monkeypatch.setattr(distil, "PEOPLE_PER_ROUND", 640)
    data, out = str(shared / "data/mot15/TUD-Campus"), tmp_path / "student.onnx"
    assert main(["train", data, f"--teacher={osnet}", f"--out={out}", "--rounds=1"]) == 0
    cosines = []
    for model, width in ((osnet, 512), (out, distil.DIMENSIONS)):
        embedder = Embedder(
            EmbedderConfig(model=str(model)), InferenceConfig(cache_dir=str(tmp_path))
        )
        found = embedder.embed(*sample_scene(2400, 400, 32))[:, :width]
        cosines.append(np.corrcoef(found - found.mean(axis=0))[np.triu_indices(32, 1)])
    assert np.corrcoef(cosines)[0, 1] > 0.45
    assert main(["train", "--synthetic", f"--teacher={osnet}", f"--out={out}"]) == 1
