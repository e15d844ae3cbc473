"""The link scorer: is this detection that track? Each pair is judged beside its rivals.

Tensors are features x items, so that slices, joins and broadcasts run over long rows. At this size
the exported graph's time goes into short inner loops and the number of steps, not into arithmetic.
"""

import torch
from torch import Tensor, nn

from hat_tracker_ros.tracking.candidates import DETECTION_FEATURES
from hat_tracker_ros.training.geometry import (
    box_units,
    edge_offsets,
    log_aspect,
    overlaps,
    squash,
    to_offsets,
)

WIDTH = 64
MESSAGE_WIDTH = 16
ROUNDS = 2
REFERENCES = 3  # the predicted, the last and the average box
_GEOMETRY_FEATURES = REFERENCES * 11
_PAIR_FEATURES = _GEOMETRY_FEATURES + 4 + 2 * DETECTION_FEATURES


class Linear(nn.Linear):
    def forward(self, values: Tensor) -> Tensor:
        return torch.addmm(self.bias[:, None], self.weight, values)


def _take(parts: list[Tensor], index: Tensor) -> tuple[Tensor, ...]:
    """The same items of several matrices. They are turned, since whole rows are quick to copy."""
    return torch.split(torch.cat(parts).t()[index].t(), [int(part.shape[0]) for part in parts])


class Groups:
    """Two ways to group the pairs, such as by track and by detection, summed in one pass."""

    def __init__(self, first: Tensor, second: Tensor, first_count: int, second_count: int) -> None:
        self._index = torch.cat([first, second + first_count])
        self._count = first_count + second_count

    def totals(self, values: Tensor) -> Tensor:
        """From values x pairs, the sums over each pair's two groups: 2 x values x pairs."""
        sums = _sum_by(torch.cat([values.t()] * 2), self._index, self._count)
        return sums[self._index.reshape(2, -1)].transpose(1, 2)


def _sum_by(rows: Tensor, index: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, int(rows.shape[1])).index_add(0, index, rows)


def _mean_and_mass(totals: Tensor) -> tuple[Tensor, Tensor]:
    """Turn weighted sums, which end with the weight, into a damped mean and log weight.

    The plain weight is returned beside them.
    """
    sums, weight = totals.split([MESSAGE_WIDTH, 1], -2)
    mass = 1 + weight
    return torch.cat([sums / mass, mass.log() / 3], -2), weight


class Rivalry(nn.Module):
    """Lets each pair see the others that want its track or its detection."""

    def __init__(self) -> None:
        super().__init__()
        self.speak = Linear(WIDTH, MESSAGE_WIDTH + 1)

    def forward(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each pair's logit, its odds, and its message weighted by those."""
        message, logit = self.speak(hidden).split([MESSAGE_WIDTH, 1])
        odds = torch.exp(7 * torch.tanh(logit / 7))
        return logit[0], odds, torch.cat([message * odds, odds])


class LinkScorer(nn.Module):
    def __init__(self, track_features: int) -> None:
        super().__init__()
        self.track = Linear(track_features, WIDTH)
        self.pair = Linear(_PAIR_FEATURES, WIDTH)
        self.first = nn.Sequential(nn.ReLU(), Linear(WIDTH, WIDTH), nn.ReLU())
        self.rivalries = nn.ModuleList(Rivalry() for _ in range(ROUNDS + 1))
        heard = WIDTH + 2 * (MESSAGE_WIDTH + 1) + 5
        self.updates = nn.ModuleList(
            nn.Sequential(Linear(heard, WIDTH), nn.ReLU(), Linear(WIDTH, WIDTH))
            for _ in range(ROUNDS)
        )
        self.birth = nn.Sequential(
            Linear(MESSAGE_WIDTH + 2 + DETECTION_FEATURES, 32), nn.ReLU(), Linear(32, 1)
        )

    def forward(
        self,
        track_features: Tensor,
        references: Tensor,
        errors: Tensor,
        last_features: Tensor,
        frames: Tensor,
        boxes: Tensor,
        box_features: Tensor,
        rows: Tensor,
        columns: Tensor,
    ) -> tuple[list[Tensor], Tensor]:
        """Return the pairs' logits after each round, and the detections' birth logits."""
        found, found_features = _take([boxes, box_features], columns)
        own, references, errors, last_features = _take(
            [self.track(track_features), references, errors, last_features], rows
        )
        references = references.reshape(REFERENCES, 4, -1)
        offsets = to_offsets(found, references)
        miss = (offsets * box_units(references))[0] / errors  # of the prediction
        moves = squash(8 * torch.cat([offsets, edge_offsets(found, references)], 1))
        geometry = torch.cat([moves, overlaps(found, references)], 1)
        geometry = geometry.reshape(_GEOMETRY_FEATURES, -1)
        pair = torch.cat(
            [geometry, squash(miss), found_features, 3 * (found_features - last_features)]
        )
        hidden = self.first(self.pair(pair) + own)

        tracks, detections = frames.shape[0], boxes.shape[1]
        rivals = Groups(rows, columns, tracks, detections)
        by_track_and_frame = Groups(rows, frames[rows], tracks, tracks)
        logit, odds, message = self.rivalries[0](hidden)
        logits = [logit]
        for update, rivalry in zip(self.updates, self.rivalries[1:], strict=True):
            others, their_odds = _mean_and_mass(rivals.totals(message) - message)
            probability = (odds / (1 + odds + their_odds.sum(0))).detach()
            shift = _common_shift(miss[:2], errors[:2], probability, by_track_and_frame)
            heard = torch.cat([hidden, others.reshape(2 * (MESSAGE_WIDTH + 1), -1), shift])
            hidden = hidden + update(heard)
            logit, odds, message = rivalry(hidden)
            logits.append(logit)
        claims, _ = _mean_and_mass(_sum_by(message.t(), columns, detections).t())
        return logits, self.birth(torch.cat([claims, box_features, log_aspect(boxes)]))[0]


def _common_shift(miss: Tensor, error: Tensor, probability: Tensor, groups: Groups) -> Tensor:
    """How far the frame's other tracks were all off, as when the camera jerks, in errors."""
    totals = groups.totals(torch.cat([probability * miss, probability / error, probability]))
    missed, weight, count = (totals[1] - totals[0]).split([2, 2, 1])
    shift = missed / (weight * error + 0.3)
    return squash(torch.cat([miss - shift, shift, count]))
