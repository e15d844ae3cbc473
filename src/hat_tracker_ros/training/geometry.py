"""Boxes as the networks see them: relative to another box, in units of its size."""

import torch
from torch import Tensor


def box_sizes(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-7)


def to_offsets(boxes: Tensor, origin: Tensor) -> Tensor:
    """Express xyxy boxes as centre shift over the origin's size, and log size ratio."""
    size = box_sizes(origin)
    moved = boxes - origin
    shift = (moved[..., :2] + moved[..., 2:]) / (2 * size)
    return torch.cat([shift, torch.log(box_sizes(boxes) / size)], -1)


def from_offsets(offsets: Tensor, origin: Tensor) -> Tensor:
    size = box_sizes(origin)
    centre = origin[..., :2] + size * (0.5 + offsets[..., :2])
    half = size * torch.exp(offsets[..., 2:].clamp(-2, 2)) / 2
    return torch.cat([centre - half, centre + half], -1)


def typical_step(gap: Tensor) -> Tensor:
    """Roughly how far a box moves in `gap` seconds: the unit that evens out short and long gaps."""
    return 0.04 + 0.5 * gap / torch.sqrt(1 + gap)


def overlaps(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of the widths, of the heights and of the areas."""
    far = torch.minimum(first[..., 2:], second[..., 2:])
    shared = (far - torch.maximum(first[..., :2], second[..., :2])).relu()
    one, other = box_sizes(first), box_sizes(second)
    shared, one, other = (torch.cat([s, s[..., :1] * s[..., 1:]], -1) for s in (shared, one, other))
    return shared / (one + other - shared)


def log_aspect(boxes: Tensor) -> Tensor:
    size = box_sizes(boxes)
    return torch.log(size[..., :1] / size[..., 1:]).clamp(-2, 2)


def squash(values: Tensor) -> Tensor:
    """Linear near zero and logarithmic far from it."""
    return values.sign() * torch.log(1 + values.abs())
