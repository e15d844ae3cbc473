"""`hat-tracker train`."""

import shutil
from argparse import Namespace
from pathlib import Path

from hat_tracker_ros.errors import InputError, require_extra
from hat_tracker_ros.files import atomic_path
from hat_tracker_ros.offline.outputs import protect


def run(arguments: Namespace) -> None:
    if arguments.rounds < 1 or arguments.seed < 0:
        got = f"{arguments.rounds} and {arguments.seed}"
        raise InputError(f"--rounds must be at least 1 and --seed at least 0, got {got}")
    out = arguments.out
    if out.suffix.lower() != ".onnx":
        raise InputError(f"--out must end in .onnx, got {out}")
    require_extra("export", "training", "torch", "onnx", "safetensors")
    (_train_embedder if arguments.teacher else _train_tracker)(arguments)


def _train_embedder(arguments: Namespace) -> None:
    if arguments.synthetic:
        raise InputError("--teacher needs sequences with images; leave out --synthetic")
    require_extra("export", "training an embedder", "timm")
    from hat_tracker_ros.training.embedder.distil import distil
    from hat_tracker_ros.training.embedder.wardrobe import filmed_sequences

    protect([Path(arguments.teacher)], arguments.out, "--out")
    sequences = filmed_sequences(arguments.data)
    with atomic_path(arguments.out) as partial:
        distil(sequences, arguments.teacher, arguments.rounds, arguments.seed, partial)
    print(f"Done. Use it with --set embedder.model={arguments.out}")


def _train_tracker(arguments: Namespace) -> None:
    import torch

    from hat_tracker_ros.tracking.association.network import ExportedNetwork
    from hat_tracker_ros.training.box_filter import add_to_weights, train_box_filter
    from hat_tracker_ros.training.footage import load_footage
    from hat_tracker_ros.training.loop import train
    from hat_tracker_ros.training.model import TrackerNetwork
    from hat_tracker_ros.training.trackssm import TrackSSM, TrackSSMSize

    out, rounds, seed = arguments.out, arguments.rounds, arguments.seed
    footage = [] if arguments.synthetic else load_footage(arguments.data)
    checkpoint = out.with_suffix(".checkpoint")
    with atomic_path(out) as partial:
        if arguments.box_filter_for:
            shutil.copyfile(ExportedNetwork(arguments.box_filter_for).path, partial)
        else:
            print(f"If this is stopped, the same command goes on from {checkpoint}", flush=True)
            torch.manual_seed(seed)
            model = TrackerNetwork(TrackSSM(TrackSSMSize()))
            train(model, footage, rounds, seed, checkpoint)
            model.export(partial, {"rounds": str(rounds), "seed": str(seed)})
        add_to_weights(train_box_filter(footage, rounds, seed), partial)
    if not arguments.box_filter_for:
        checkpoint.unlink()
    print(f"Done. Use the weights with --set tracker.weights={out}")
