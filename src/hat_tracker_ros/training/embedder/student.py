"""The default embedder: a small head on the first stages of a frozen ImageNet network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

GRID = (16, 8)
WIDTH, PARTS, DIMENSIONS = 96, 4, 128
STRIPES_WEIGHT = 0.8  # of each stage's, beside the head's values


def on_grid(images: Tensor, stages: list[Tensor]) -> Tensor:
    """The pixels and each stage's features, at one resolution."""
    scaled = [
        functional.avg_pool2d(part, int(part.shape[2]) // GRID[0])
        if part.shape[2] >= GRID[0]
        else functional.interpolate(part, scale_factor=GRID[0] // int(part.shape[2]))
        for part in (images, *stages)
    ]
    return torch.cat(scaled, 1)


def _block(inputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, WIDTH, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(WIDTH), nn.ReLU())


class Head(nn.Module):
    """Finds a few parts of the object, and describes them together."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm, self.fine = nn.BatchNorm2d(channels), _block(channels, 1)
        self.coarse, self.context = _block(WIDTH, 3, 2), _block(WIDTH, 3, groups=3)
        self.attention = nn.Conv2d(WIDTH, PARTS, 1)
        # Each part starts as a horizontal band.
        rows = (torch.arange(GRID[0] // 2) + 0.5) * PARTS / (GRID[0] // 2)
        bands = -((rows - torch.arange(PARTS)[:, None] - 0.5) ** 2)
        self.places = nn.Parameter(bands[:, :, None].repeat(1, 1, GRID[1] // 2))
        self.describe = nn.Sequential(
            nn.Linear(PARTS * WIDTH, 384, bias=False),
            nn.BatchNorm1d(384),
            nn.ReLU(),
            nn.Linear(384, DIMENSIONS),
        )

    def forward(self, grid: Tensor) -> Tensor:
        coarse = self.coarse(self.fine(self.norm(grid)))
        coarse = coarse + self.context(coarse)
        weights = (self.attention(coarse) + self.places).flatten(2).softmax(2)
        parts = weights @ coarse.flatten(2).transpose(1, 2)
        return functional.normalize(self.describe(parts.flatten(1)).float())


def stripes(grid: Tensor) -> Tensor:
    """Each channel's mean in horizontal bands. The sides of a box are mostly background."""
    across = torch.sin(torch.pi * (torch.arange(GRID[1]) + 0.5) / GRID[1]) ** 2
    bands = torch.eye(PARTS).repeat_interleave(GRID[0] // PARTS, 0)
    pooling = (bands[:, None] * across[:, None]).flatten(0, 1)
    return grid.flatten(2) @ (pooling / pooling.sum(0))


class Student(nn.Module):
    """The head's values, and beside them the backbone's own, which serve for any object."""

    def __init__(self, backbone: nn.Module, head: Head) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head

    def forward(self, images: Tensor) -> tuple[Tensor]:
        stages = self.backbone(images)
        grid, counts = on_grid(images, stages), [int(one.shape[1]) for one in (images, *stages)]
        parts = stripes(grid).split(counts, 1)[1:]
        plain = [STRIPES_WEIGHT * functional.normalize(part.flatten(1)) for part in parts]
        return (functional.normalize(torch.cat([self.head(grid), *plain], 1)),)
