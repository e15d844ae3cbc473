"""Parity and time for each stage on every engine present, beside eager FP32 PyTorch.

Needs no ROS and no data, and with --random no network. The frame is a drawn 1080p scene with 20
people. The detector runs on it, and the later stages get the 20 true boxes whatever it found.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from hat_tracker_ros.config import Config, InferenceConfig
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.inference import backends
from hat_tracker_ros.inference.networks import CROP_SHAPE, DETECTOR_TYPES, load_network
from hat_tracker_ros.inference.store import StoredModel
from hat_tracker_ros.tracking import Detections, Tracker
from hat_tracker_ros.tracking.boxes import iou
from hat_tracker_ros.training.embedder.distil import BACKBONE
from hat_tracker_ros.vision.camera_motion import CameraMotion
from hat_tracker_ros.vision.detector import Detector
from hat_tracker_ros.vision.embedder import Embedder
from hat_tracker_ros.vision.preprocess import IMAGENET
from hat_tracker_ros.vision.sample import sample_scene
from hat_tracker_ros.vision.self_check import detections_differ, embeddings_differ
from tables import print_heading, print_row

sys.path.append(str(Path(__file__).parents[1] / "scripts" / "support"))
from random_models import save_detector, save_embedder

IMAGE, PEOPLE = sample_scene(1920, 1080, people=20)
WARM_UP = 2


class Eager:
    """transformers' and timm's usual way: images are prepared on the CPU, and the models eager."""

    def __init__(self, config: Config, device: str) -> None:
        import transformers

        detector, embedder = (
            StoredModel(getattr(config, role).model, role, config.inference).weights_folder(True)
            for role in ("detector", "embedder")
        )
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = device
        self._detector = transformers.AutoModelForObjectDetection.from_pretrained(detector)
        self._detector.eval().to(device)
        self._embedder = load_network("embedder", embedder).module.to(device)
        if self._detector.config.model_type == "detr":
            size = dict.fromkeys(("shortest_edge", "longest_edge"), config.detector.input_size)
            self._processor = transformers.DetrImageProcessor(size=size)
        else:
            self._processor = transformers.AutoImageProcessor.from_pretrained(detector)

    def scene_of_input_size(self):
        """Boxes are compared on this: random weights magnify the least difference in resizing."""
        height, width = self._processor(IMAGE, return_tensors="pt")["pixel_values"].shape[2:]
        return sample_scene(width, height)[0]

    def upload(self, image):
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)

    @torch.inference_mode()
    def detect(self, image, min_score):
        outputs = self._detector(**self._processor(image, return_tensors="pt").to(self._device))
        found = self._processor.post_process_object_detection(outputs, min_score, [image.shape[:2]])
        boxes, scores = (found[0][key].cpu().numpy() for key in ("boxes", "scores"))
        return Detections(boxes.clip(0, image.shape[1::-1] * 2), scores)

    @torch.inference_mode()
    def embed(self, image, boxes):
        crops = [
            cv2.resize(image[y1:y2, x1:x2], CROP_SHAPE[::-1])
            for x1, y1, x2, y2 in boxes.round().astype(int)
        ]
        batch = torch.from_numpy((np.stack(crops) / 255 - IMAGENET.mean) / IMAGENET.spread)
        return self._embedder(batch.permute(0, 3, 1, 2).float().to(self._device))[0].cpu().numpy()


def measure(upload, detect, embed, frames: int, small):
    """Milliseconds by frame and stage. Each stage ends on the host, so a GPU has finished it."""
    camera, tracker, moments = CameraMotion(), Tracker(), []
    for index in range(WARM_UP + frames):
        times = [time.perf_counter()]
        pixels = upload(IMAGE)
        detect(pixels, 0.5)
        times.append(time.perf_counter())
        embeddings = embed(pixels, PEOPLE)
        times.append(time.perf_counter())
        seen = Detections(PEOPLE, np.ones(len(PEOPLE)), embeddings=embeddings)
        tracker.update(seen, index / 30, camera.estimate(IMAGE, PEOPLE))
        moments.append([*times, time.perf_counter()])
    return 1000 * np.diff(moments[WARM_UP:]), detect(upload(small), 0), embeddings


def engines_present():
    for backend in backends.BACKENDS:
        if cause := backends.obstacle(backend):
            print(f"no {backend}: {cause}", file=sys.stderr)
            continue
        has_half = backend != "onnxruntime" and (backend, backends.GPU) != ("torch", "cpu")
        yield from ((backend, precision) for precision in ["auto"] * has_half + ["f32"])


def compare(config: Config, frames: int) -> bool:
    def report(name, milliseconds, *parity) -> None:
        total = milliseconds.sum(axis=1)
        whole = f"{total.mean():.1f} ({np.percentile(total, 99):.1f})"
        ratio = f"{eager.sum(axis=1).mean() / total.mean():.2f}x"
        print_row(name, *milliseconds.mean(axis=0), whole, ratio, *parity)

    stages = ("detector", "embedder", "camera motion and tracker", "all (99th)")
    print_heading("ms", *stages, "against eager", "box IoU", "cosine", "parity")
    peer = Eager(config, backends.GPU)
    run = partial(measure, frames=frames, small=peer.scene_of_input_size())
    eager, expected, expected_embeddings = run(peer.upload, peer.detect, peer.embed)
    report(f"eager PyTorch f32 on {backends.GPU}", eager, "", "", "")
    agree = True
    for backend, precision in engines_present():
        chosen = {"backend": backend, "precision": precision}
        inference = InferenceConfig(**config.inference.model_dump() | chosen)
        detector, embedder = (
            Detector(config.detector, inference),
            Embedder(config.embedder, inference),
        )
        taken, found, embeddings = run(detector.device.upload, detector.detect, embedder.embed)
        best = expected.boxes[np.argsort(-expected.scores)[: len(PEOPLE)]]
        overlap = np.median(iou(best, found.boxes).max(axis=1, initial=0))
        cosine = np.sum(embeddings * expected_embeddings, axis=1).min()
        fault = detections_differ(expected, found) or embeddings_differ(
            expected_embeddings, embeddings
        )
        if precision == "f32" and overlap < 0.99:
            fault = fault or "f32 boxes differ"
        agree &= not fault
        report(
            detector.engine.description, taken, f"{overlap:.3f}", f"{cosine:.4f}", fault or "yes"
        )
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    models = parser.add_mutually_exclusive_group()
    models.add_argument("--detector", default=Config().detector.model, help="preset, hub or folder")
    models.add_argument("--random", choices=DETECTOR_TYPES, help="a type, given random weights")
    parser.add_argument("--frames", type=int, help="default: 200 on a GPU, else 20")
    arguments = parser.parse_args()
    if backends.obstacle("torch"):
        print("No GPU: the torch engine runs on torch's CPU device.")
        backends.GPU, obstacle = "cpu", backends.obstacle
        backends.obstacle = lambda backend: "" if backend == "torch" else obstacle(backend)
    else:
        print(backends.gpu_name())
    with tempfile.TemporaryDirectory() as scratch:
        # The default embedder is an ONNX file, which torch cannot run. This is its backbone.
        settings = {"detector.model": arguments.detector, "embedder.model": BACKBONE}
        if arguments.random:
            settings = {
                "detector.model": str(save_detector(arguments.random, Path(scratch, "detector"))),
                "embedder.model": str(save_embedder(Path(scratch, "embedder"))),
                "inference.cache_dir": scratch,
            }
        frames = arguments.frames or (20 if backends.GPU == "cpu" else 200)
        try:
            sys.exit(not compare(Config.from_flat(settings), frames))
        except InputError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
