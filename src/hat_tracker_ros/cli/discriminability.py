"""`hat-tracker discriminability`."""

from argparse import Namespace
from collections.abc import Iterator

from tqdm import tqdm

from hat_tracker_ros.cli.table import print_scores
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.errors import InputError
from hat_tracker_ros.evaluation.discriminability import delta_1000, margins
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Sequence, find_sequences
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.vision.embedder import Embedder


def run(arguments: Namespace) -> None:
    config = load_config(arguments.config, arguments.set)
    selection = Selection(arguments.stride, arguments.second_half)
    sequences = find_sequences(arguments.sequences)
    embedder, scores = Embedder(config.embedder, config.inference), {}
    for sequence in sequences:
        found = margins(_labelled_frames(sequence, selection, embedder), config.tracker)
        if not found.size:
            raise InputError(f"{sequence.labels_path} never has two objects to tell apart")
        (raw, fused), (raw_wrong, fused_wrong) = delta_1000(found), 100 * (found < 0).mean(axis=1)
        scores[sequence.name] = {
            "boxes": found.shape[1],
            "delta_raw": raw,
            "delta_hat": fused,
            "wrong_%_raw": raw_wrong,
            "wrong_%_hat": fused_wrong,
        }
    print_scores(scores, arguments.json, decimals=3)


def _labelled_frames(
    sequence: Sequence, selection: Selection, embedder: Embedder
) -> Iterator[tuple[float, Array, Array]]:
    labels, source = (
        sequence.labels().scored_labels().by_frame(),
        open_sequence(sequence, selection),
    )
    for frame in tqdm(source.frames, source.name, source.length, leave=False, disable=None):
        assert frame.image is not None
        rows = labels[frame.number]
        yield frame.stamp, rows.ids, embedder.embed(frame.image, rows.boxes)
