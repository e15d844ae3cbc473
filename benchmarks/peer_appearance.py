"""The peers' trackers with ReID, given recorded embeddings and camera motion; with HAT or without.

runs.py runs this in the peers' own environment.
"""

import sys
from pathlib import Path

import numpy as np

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "src")]
from hat_tracker_ros.tracking import HistoryAwareTransform
from peer_trackers import make_boxmot, make_tracktrack, serve


class Replay:
    """Stands in for a peer's ReID model and for its camera motion estimator."""

    method = "recorded"

    def show(self, table, embeddings, motion):
        self.boxes, self.motion = table[:, :4], motion
        self.embeddings = embeddings + 1e-6
        self.embeddings /= np.linalg.norm(self.embeddings, axis=1, keepdims=True)

    def apply(self, *_):
        return np.eye(2, 3) if self.motion is None else self.motion

    def get_features(self, boxes, _image):
        return self.embeddings[np.abs(boxes[:, None, :4] - self.boxes).sum(2).argmin(1)]


def tracktrack(job, memory_seconds=None):
    from ultralytics.engine.results import Boxes

    memory = {"track_buffer": round(memory_seconds * job["frame_rate"])} if memory_seconds else {}
    tracker, replay = make_tracktrack(with_reid=True, **memory), Replay()
    tracker.gmc, blank = replay, np.zeros((1, 1, 3), np.uint8)

    def update(table, _stamp, *recorded):
        replay.show(table, *recorded)
        found = Boxes(table, job["image_size"][::-1])
        return tracker.update(found, blank, feats=replay.embeddings).reshape(-1, 8)[:, :5]

    update.tracker = tracker
    return update


def boxmot(name, job, with_hat=False):
    tracker, replay = make_boxmot(name, use_embeddings=True), Replay()
    tracker._reid_model, tracker.cmc = replay, None  # the paper's baselines have no camera motion
    blank = np.zeros((*job["image_size"][::-1], 3), np.uint8)
    hat, known = HistoryAwareTransform(), set()
    if with_hat:
        put_hat_in(name, tracker, replay, hat)

    def update(table, _stamp, *recorded):
        replay.show(table, *recorded)
        tracks = tracker.update(table, blank)[:, :5]
        if with_hat:
            seen = [track for track in tracker.active_tracks if track.time_since_update == 0]
            seen = [track for track in seen if table[int(track.det_ind), 4] > tracker.det_thresh]
            hat.add([t.id for t in seen], replay.embeddings[[int(t.det_ind) for t in seen]])
            hat.remove(known - {track.id for track in tracker.active_tracks})
            known.update(track.id for track in seen)
        return tracks

    return update


def occluboost(_job):
    """As at its defaults, it measures the camera's motion itself."""
    tracker, replay = make_boxmot("occluboost", use_embeddings=True), Replay()
    tracker._reid_model = replay

    def update(table, _stamp, embeddings, image):
        replay.show(table, embeddings, None)
        return tracker.update(table, image)[:, :5]

    return update


def put_hat_in(name, tracker, replay, hat):
    """Replace the cosines of the peer's first association round by HAT's similarity."""
    module = sys.modules[type(tracker).__module__]
    function = {"deepocsort": "associate", "hybridsort": "associate_hybrid_with_reid"}[name]
    original = vars(module).setdefault("without_hat", getattr(module, function))

    def associate(detections, *rest, **named):
        if len(detections) and tracker.active_tracks:
            ids = [track.id for track in tracker.active_tracks]
            similarity = hat.similarity(replay.get_features(detections, None), ids)
            if name == "deepocsort":
                rest = (*rest[:6], similarity, *rest[7:])
            else:
                named["embedding_cost"] = 1 - similarity
        return original(detections, *rest, **named)

    setattr(module, function, associate)


PEERS = {
    "TrackTrack": tracktrack,
    "TrackTrack, 30 s buffer": lambda job: tracktrack(job, memory_seconds=30),
    "Deep OC-SORT": lambda job: boxmot("deepocsort", job),
    "Deep OC-SORT with HAT": lambda job: boxmot("deepocsort", job, with_hat=True),
    "Hybrid-SORT": lambda job: boxmot("hybridsort", job),
    "Hybrid-SORT with HAT": lambda job: boxmot("hybridsort", job, with_hat=True),
}

if __name__ == "__main__":
    serve(PEERS | {"boxmot OccluBoost": occluboost})
