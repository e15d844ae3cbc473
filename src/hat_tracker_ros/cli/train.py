"""`hat-tracker train`."""

from argparse import Namespace

from hat_tracker_ros.errors import InputError, require_extra
from hat_tracker_ros.files import atomic_path


def run(arguments: Namespace) -> None:
    if arguments.rounds < 1 or arguments.seed < 0:
        got = f"{arguments.rounds} and {arguments.seed}"
        raise InputError(f"--rounds must be at least 1 and --seed at least 0, got {got}")
    out = arguments.out
    if out.suffix.lower() != ".onnx":
        raise InputError(f"--out must end in .onnx, got {out}")
    require_extra("export", "training", "torch", "onnx", "safetensors")
    import torch

    from hat_tracker_ros.training.footage import load_footage
    from hat_tracker_ros.training.loop import train
    from hat_tracker_ros.training.model import TrackerNetwork
    from hat_tracker_ros.training.trackssm import TrackSSM, TrackSSMSize

    footage = [] if arguments.synthetic else load_footage(arguments.data)
    checkpoint = out.with_suffix(".checkpoint")
    print(f"If this is stopped, the same command goes on from {checkpoint}", flush=True)
    with atomic_path(out) as partial:
        torch.manual_seed(arguments.seed)
        model = TrackerNetwork(TrackSSM(TrackSSMSize()))
        train(model, footage, arguments.rounds, arguments.seed, checkpoint)
        model.export(partial, {"rounds": str(arguments.rounds), "seed": str(arguments.seed)})
    checkpoint.unlink()
    print(f"Done. Use the weights with --set tracker.weights={out}")
