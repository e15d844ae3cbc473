"""TrackSSM (Hu et al.): a Mamba encoder and a cascade of Flow-SSM layers, in plain torch.

Boxes inside the network are offsets from the track's last box in units of its size, and time is
an input, so one set of weights serves any resolution and frame rate.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hat_tracker_ros.tracking.table import TRAIT_COUNT
from hat_tracker_ros.training.geometry import log_aspect, squash, to_offsets, typical_step

FEATURE_COUNT = 16 + TRAIT_COUNT
SHORTEST_INTERVAL = 0.01  # seconds; keeps velocities finite when a stamp repeats


@dataclass(frozen=True)
class TrackSSMSize:
    width: int = 64
    state_size: int = 4
    encoder_layers: int = 1
    decoder_layers: int = 2
    expansion: int = 1
    kernel_size: int = 4
    taps: tuple[int, ...] = (0, 1, 2, 3, 5, 8, 12, 19)  # the observations read, counted backwards

    @property
    def history_length(self) -> int:
        return max(self.taps) + 1


PAPER_SIZE = TrackSSMSize(
    width=256, state_size=16, encoder_layers=6, decoder_layers=6, expansion=2, taps=(0, 1, 2, 3, 4)
)


class SelectiveParameters(nn.Module):
    """The discretised A, B and C of a state space model, chosen by a guiding signal."""

    def __init__(self, channels: int, size: TrackSSMSize) -> None:
        super().__init__()
        self.splits = [math.ceil(size.width / 16), size.state_size, size.state_size]
        self.select = nn.Linear(channels, sum(self.splits), bias=False)
        self.step = nn.Linear(self.splits[0], channels)
        rates = torch.arange(1.0, size.state_size + 1)[:, None].repeat(1, channels)
        self.log_rates = nn.Parameter(rates.log())
        self.skip = nn.Parameter(torch.ones(channels))
        with torch.no_grad():
            self.step.bias.uniform_(-3, 0)

    def forward(self, signal: Tensor, guide: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return what the state keeps, what it gains, and how it is read out."""
        low_rank_step, write, read = self.select(guide).split(self.splits, -1)
        step = functional.softplus(self.step(low_rank_step))
        keep = torch.exp(step.unsqueeze(-2) * -self.log_rates.exp())
        return keep, (step * signal).unsqueeze(-2) * write.unsqueeze(-1), read.unsqueeze(-2)


class RMSNorm(nn.Module):
    """Spelled out because torch's own needs a newer ONNX opset than robots' engines have."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, values: Tensor) -> Tensor:
        return values / torch.sqrt((values * values).mean(-1, keepdim=True) + 1e-5) * self.weight


class MambaBlock(nn.Module):
    def __init__(self, size: TrackSSMSize) -> None:
        super().__init__()
        channels = size.width * size.expansion
        self.norm = RMSNorm(size.width)
        self.expand = nn.Linear(size.width, 2 * channels, bias=False)
        bound = size.kernel_size**-0.5
        self.kernel = nn.Parameter(torch.empty(size.kernel_size, channels).uniform_(-bound, bound))
        self.kernel_bias = nn.Parameter(torch.zeros(channels))
        self.ssm = SelectiveParameters(channels, size)
        self.project = nn.Linear(channels, size.width, bias=False)
        self.length = len(size.taps)

    def forward(self, sequence: Tensor) -> Tensor:
        """Map steps x tracks x width to the same shape, causally."""
        signal, gate = self.expand(self.norm(sequence)).chunk(2, -1)
        # Shifted sums beat a depthwise Conv1d on sequences this short.
        padded = functional.pad(signal, (0, 0, 0, 0, len(self.kernel) - 1, 0))
        signal = self.kernel_bias
        for shift, weight in enumerate(self.kernel):
            signal = signal + weight * padded[shift : shift + self.length]
        signal = functional.silu(signal)

        keep, gain, read = self.ssm(signal, signal)
        keeps, gains = keep.split(1), gain.split(1)
        states = [gains[0]]
        for step in range(1, self.length):
            states.append(keeps[step] * states[-1] + gains[step])
        output = (read @ torch.cat(states)).squeeze(-2) + self.ssm.skip * signal
        result: Tensor = sequence + self.project(output * functional.silu(gate))
        return result


class FlowDecoderLayer(nn.Module):
    """One Flow-SSM step: the flow feature steers the box a part of the way."""

    frequencies: Tensor

    def __init__(self, size: TrackSSMSize) -> None:
        super().__init__()
        width = size.width
        self.register_buffer("frequencies", torch.logspace(-2, 1, width // 8, base=2), False)
        self.expand = nn.Linear(width, 2 * width, bias=False)
        self.ssm = SelectiveParameters(width, size)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, 4)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, box: Tensor, flow: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        angles = (box.unsqueeze(-1) * self.frequencies).flatten(1)
        position = torch.cat([angles.sin(), angles.cos()], -1)
        signal, gate = functional.silu(self.expand(position)).chunk(2, -1)
        keep, gain, read = self.ssm(signal, flow)
        new_state = gain if state is None else keep * state + gain
        output = ((read @ new_state).squeeze(-2) + self.ssm.skip * signal) * gate
        # Every box starts at offset zero, so the position alone says nothing: the flow feature
        # joins the residual as well as steering the state.
        output = output + flow
        return box + self.head(self.norm(output + self.feed_forward(output))), new_state


class Prediction(NamedTuple):
    steps: list[Tensor]  # each decoder layer's offset, in units of `typical_step`
    log_error: Tensor  # of the last, in the same units
    flow: Tensor


class TrackSSM(nn.Module):
    def __init__(self, size: TrackSSMSize) -> None:
        super().__init__()
        self.size = size
        self.embed = nn.Linear(FEATURE_COUNT, size.width)
        self.encoder = nn.Sequential(
            *(MambaBlock(size) for _ in range(size.encoder_layers)), RMSNorm(size.width)
        )
        self.decoder = nn.ModuleList(FlowDecoderLayer(size) for _ in range(size.decoder_layers))
        self.log_error = nn.Linear(size.width, 4)

    def forward(self, boxes: Tensor, ages: Tensor, traits: Tensor) -> Prediction:
        """Predict each track's step from its last box to now.

        `boxes` is tracks x history x 4 (xyxy) and `ages` the seconds since each was seen, newest
        first. A short history is filled by repeating its oldest sighting.
        """
        flow = self.encoder(self.embed(self._features(boxes, ages, traits)))[-1]
        box, state, steps = torch.zeros_like(flow[:, :4]), None, []
        for layer in self.decoder:
            box, state = layer(box, flow, state)
            steps.append(box)
            box, state = box.detach(), state.detach()
        return Prediction(steps, self.log_error(flow).clamp(-4, 4), flow)

    def step_loss(self, steps: list[Tensor], true_step: Tensor) -> Tensor:
        """S2L: layer k of n aims at k/n of the true step."""
        shares = torch.arange(1, len(steps) + 1)[:, None, None] / len(steps)
        return functional.smooth_l1_loss(torch.stack(steps), true_step * shares, beta=0.1)

    def _features(self, boxes: Tensor, ages: Tensor, traits: Tensor) -> Tensor:
        oldest_first = sorted(self.size.taps, reverse=True)
        last, gap = boxes[:, 0], ages[:, :1]
        offsets = to_offsets(boxes.transpose(0, 1)[oldest_first], last)
        before_last = ages.t()[oldest_first].unsqueeze(-1) - gap
        previous = [0, *range(len(oldest_first) - 1)]
        interval = before_last[previous] - before_last
        to_step = gap / typical_step(gap)
        motion = [
            4 * offsets,
            -offsets / before_last.clamp(min=SHORTEST_INTERVAL) * to_step,
            (offsets - offsets[previous]) / interval.clamp(min=SHORTEST_INTERVAL) * to_step,
        ]
        zeros = torch.zeros_like(interval)
        spans = torch.cat([before_last, interval, gap + zeros], -1)
        return torch.cat(
            [
                squash(torch.cat(motion, -1)),
                torch.log(spans + SHORTEST_INTERVAL) / 2 + 1,
                log_aspect(last) + zeros,
                traits.transpose(0, 1)[oldest_first],
            ],
            -1,
        )
