"""Checks that a user's model takes images, made at start rather than on the first frame."""

from hat_tracker_ros.errors import InputError, last_line
from hat_tracker_ros.inference.engine import Engine, Shape
from hat_tracker_ros.tracking.boxes import Array


def image_input_shape(input_shapes: list[Shape], name: str) -> tuple[int, int, int]:
    """Return the batch size, height and width."""
    match input_shapes:
        case [(batch, 3, height, width)]:
            return batch, height, width
    raise InputError(f"{name} must take one N x 3 x H x W input, not {input_shapes}")


def trial_run(engine: Engine, inputs: list[Array], name: str) -> list[Array]:
    try:
        return engine.run(*inputs)
    except Exception as error:  # each engine has exceptions of its own
        shape = inputs[0].shape
        raise InputError(f"{name} fails on float32 of shape {shape}: {last_line(error)}") from error
