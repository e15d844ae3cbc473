"""Boxes as the networks see them: ... x 4 x N, relative to another box, in units of its size."""

import torch
from torch import Tensor


def box_sizes(boxes: Tensor) -> Tensor:
    near, far = _halves(boxes)
    return (far - near).clamp(min=1e-7)


def box_units(boxes: Tensor) -> Tensor:
    """Width, height, width, height: the unit of each of four coordinates or offsets."""
    return torch.cat([box_sizes(boxes)] * 2, -2)


def edge_offsets(boxes: Tensor, origin: Tensor) -> Tensor:
    return (boxes - origin) / box_units(origin)


def to_offsets(boxes: Tensor, origin: Tensor) -> Tensor:
    """Express xyxy boxes as centre shift over the origin's size, and log size ratio."""
    near, far = _halves(edge_offsets(boxes, origin))
    return torch.cat([(near + far) / 2, torch.log(box_sizes(boxes) / box_sizes(origin))], -2)


def from_offsets(offsets: Tensor, origin: Tensor) -> Tensor:
    shift, growth = _halves(offsets)
    size = box_sizes(origin)
    centre = _halves(origin)[0] + size * (0.5 + shift)
    half = size * torch.exp(growth.clamp(-2, 2)) / 2
    return torch.cat([centre - half, centre + half], -2)


def typical_step(gap: Tensor) -> Tensor:
    """Roughly how far a box moves in `gap` seconds: the unit that evens out short and long gaps."""
    return 0.04 + 0.5 * gap / torch.sqrt(1 + gap)


def overlaps(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of the widths, of the heights and of the areas."""
    near, far = zip(_halves(first), _halves(second), strict=True)
    shared = (torch.minimum(*far) - torch.maximum(*near)).relu()
    shared, one, other = (
        torch.cat([size, torch.mul(*_halves(size))], -2)
        for size in (shared, box_sizes(first), box_sizes(second))
    )
    return shared / (one + other - shared)


def log_aspect(boxes: Tensor) -> Tensor:
    width, height = _halves(box_sizes(boxes))
    return torch.log(width / height).clamp(-2, 2)


def squash(values: Tensor) -> Tensor:
    """Linear near zero and logarithmic far from it."""
    return values.sign() * torch.log(1 + values.abs())


def _halves(values: Tensor) -> tuple[Tensor, Tensor]:
    first, second = values.split([int(values.shape[-2]) // 2] * 2, -2)
    return first, second
