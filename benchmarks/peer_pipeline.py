"""What users run today: DETR in eager PyTorch, OSNet and boxmot's BoT-SORT.

interfaces.py runs this in the peers' own environment, with a job as JSON. It writes MOTChallenge
rows and prints each frame's seconds.
"""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from boxmot import create_tracker
from boxmot.reid.core import ReID
from boxmot.trackers.specs import TrackerSpec
from transformers import AutoImageProcessor, DetrForObjectDetection

job = json.loads(sys.argv[1])
size = {"shortest_edge": job["input_size"], "longest_edge": job["input_size"]}
processor = AutoImageProcessor.from_pretrained(job["model"], size=size)
detector = DetrForObjectDetection.from_pretrained(job["model"]).eval()
person = detector.config.label2id["person"]
tracker = create_tracker(TrackerSpec("botsort"))  # its tuned defaults, which take no ReID model
tracker._reid_model = ReID(weights=Path(job["osnet"]), device="cpu", half=False).model

given = np.loadtxt(job["detections"], delimiter=",", ndmin=2) if job["detections"] else None


def detect(image, number):
    """Rows of corners and score."""
    if given is not None:
        rows = given[given[:, 0] == number]
        return np.column_stack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6]])
    with torch.inference_mode():
        inputs = processor(images=cv2.cvtColor(image, cv2.COLOR_BGR2RGB), return_tensors="pt")
        found = processor.post_process_object_detection(
            detector(**inputs), job["own_scores"][1], [image.shape[:2]]
        )[0]
    # The peer gets our score scale too: on DETR's raw scores it would track and embed clutter.
    scores = np.interp(found["scores"], job["own_scores"], job["common_scores"])
    return np.column_stack([found["boxes"], scores])[found["labels"].numpy() == person]


capture = cv2.VideoCapture(job["video"])
for _ in range(job["first"] - 1):
    capture.grab()
seconds, rows = [], []
for number in range(job["first"], job["last"] + 1):
    started = time.perf_counter()
    image = capture.read()[1]
    tracks = tracker.update(np.pad(detect(image, number), ((0, 0), (0, 1))).astype("f4"), image)
    seconds.append(time.perf_counter() - started)
    rows += [(number, i, x1, y1, x2 - x1, y2 - y1, 1) for x1, y1, x2, y2, i in tracks[:, :5]]
np.savetxt(job["out"], rows, fmt="%g", delimiter=",")
print(json.dumps(seconds))
