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

from hat_tracker_ros.tracking.candidates import DETECTION_FEATURES
from hat_tracker_ros.training.geometry import log_aspect, squash, to_offsets, typical_step

FEATURE_COUNT = 16 + DETECTION_FEATURES
MIN_INTERVAL = 0.01  # seconds; keeps velocities finite when a stamp repeats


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

    def forward(self, guide: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each channel's step in time, and how the state is written and read."""
        low_rank_step, write, read = self.select(guide).split(self.splits, -1)
        # Softplus, spelled out because ONNX Runtime's own takes five times as long.
        return torch.log(1 + self.step(low_rank_step).clamp(max=80).exp()), write, read

    @property
    def rates(self) -> Tensor:
        """States x channels: over a step, a state keeps `exp(step * rates)`."""
        return -self.log_rates.exp()


class RMSNorm(nn.Module):
    """Spelled out because torch's own needs a newer ONNX opset than robots' engines have."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, values: Tensor) -> Tensor:
        return values / torch.sqrt(values.pow(2).mean(-1, keepdim=True) + 1e-5) * self.weight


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

    def forward(self, sequence: Tensor) -> Tensor:
        """Map tracks x steps x width to the last step's output, which is all that is read."""
        steps, normed = int(sequence.shape[1]), self.norm(sequence)
        to_signal, to_gate = self.expand.weight.t().chunk(2, 1)
        signal = functional.silu(self._convolve(normed @ to_signal))

        # The recurrence, unrolled: what each step wrote has decayed over all the later ones.
        step, write, read = self.ssm(signal)
        elapsed = step.cumsum(1)
        since = elapsed[:, -1:] - elapsed
        kept = torch.exp(since.unsqueeze(1) * _for_each_step(self.ssm.rates, steps))
        left = kept * (step * signal).unsqueeze(1)  # tracks x states x steps x channels
        heard = (write * read[:, -1:]).transpose(1, 2)
        terms = self.ssm.splits[1] * steps
        output = heard.reshape(-1, 1, terms) @ left.reshape(-1, terms, len(self.ssm.skip))
        output = output[:, 0] + self.ssm.skip * signal[:, -1]
        result: Tensor = self.project(output * functional.silu(normed[:, -1] @ to_gate))
        return sequence[:, -1] + result

    def _convolve(self, signal: Tensor) -> Tensor:
        """Causal and depthwise. On sequences this short, shifted copies beat a Conv1d."""
        steps = int(signal.shape[1])
        sources = torch.arange(steps) + torch.arange(1 - len(self.kernel), 1)[:, None]
        weights = self.kernel[:, None] * (sources >= 0)[:, :, None]
        total = (signal[:, sources.clamp(min=0)] * weights).sum(1)
        return total + _for_each_step(self.kernel_bias, steps)


def _for_each_step(per_channel: Tensor, steps: int) -> Tensor:
    """Broadcasting would do the same, in many more and shorter loops."""
    return torch.stack([per_channel] * steps, -2)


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
        signal, gate = functional.silu(self.expand(position)).split([len(self.ssm.skip)] * 2, -1)
        step, write, read = self.ssm(flow)
        new_state = (step * signal).unsqueeze(1) * write.unsqueeze(2)
        if state is not None:
            new_state = new_state + torch.exp(step.unsqueeze(1) * self.ssm.rates) * state
        output = ((read.unsqueeze(1) @ new_state)[:, 0] + self.ssm.skip * signal) * gate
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

    def forward(self, boxes: Tensor, ages: Tensor, box_features: Tensor) -> Prediction:
        """Predict each track's step from its last box to now.

        `boxes` is history x 4 (xyxy) x tracks and `ages` the seconds since each was seen, newest
        first. A short history is filled by repeating its oldest sighting.
        """
        sequence = self.embed(self._features(boxes, ages, box_features))
        *earlier_blocks, last_block, norm = self.encoder
        for block in earlier_blocks:
            ends = range(1, len(self.size.taps) + 1)
            sequence = torch.stack([block(sequence[:, :end]) for end in ends], 1)
        flow = norm(last_block(sequence))
        box, state, steps = torch.zeros(1, 4), None, []
        for layer in self.decoder:
            box, state = layer(box, flow, state)
            steps.append(box)
            box, state = box.detach(), state.detach()
        return Prediction(steps, self.log_error(flow).clamp(-4, 4), flow)

    def step_loss(self, steps: list[Tensor], true_step: Tensor) -> Tensor:
        """S2L: layer k of n aims at k/n of the true step."""
        shares = torch.arange(1, len(steps) + 1)[:, None, None] / len(steps)
        return functional.smooth_l1_loss(torch.stack(steps), true_step * shares, beta=0.1)

    def _features(self, boxes: Tensor, ages: Tensor, box_features: Tensor) -> Tensor:
        oldest_first = torch.tensor(sorted(self.size.taps, reverse=True))
        previous = torch.tensor([0, *range(len(self.size.taps) - 1)])
        last, gap = boxes[0], ages[:1]
        offsets = to_offsets(boxes[oldest_first], last)
        before_last = ages[oldest_first[:, None]] - gap
        interval = before_last[previous] - before_last
        to_step = gap / typical_step(gap)
        motion = [
            4 * offsets,
            offsets * (-to_step / before_last.clamp(min=MIN_INTERVAL)),
            (offsets - offsets[previous]) * (to_step / interval.clamp(min=MIN_INTERVAL)),
        ]
        each_tap = torch.zeros(len(self.size.taps), 1, 1)
        spans = torch.cat([before_last, interval, gap + each_tap], 1)
        features = [
            squash(torch.cat(motion, 1)),
            torch.log(spans + MIN_INTERVAL) / 2 + 1,
            log_aspect(last) + each_tap,
            box_features[oldest_first],
        ]
        return torch.cat(features, 1).permute(2, 0, 1)
