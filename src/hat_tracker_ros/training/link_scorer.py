"""The link scorer: is this detection that track? Each pair is judged beside its rivals."""

import torch
from torch import Tensor, nn

from hat_tracker_ros.tracking.table import TRAIT_COUNT
from hat_tracker_ros.training.geometry import box_sizes, log_aspect, overlaps, squash, to_offsets

WIDTH = 64
MESSAGE_WIDTH = 16
ROUNDS = 2
REFERENCES = 3  # the predicted, the last and the average box
_PAIR_FEATURES = REFERENCES * 11 + 4 + 2 * TRAIT_COUNT


def sum_by(values: Tensor, index: Tensor, like: Tensor) -> Tensor:
    """Add up rows of `values` by `index`, into as many rows as `like` has."""
    totals = values.new_zeros(like.shape[0], int(values.shape[1]))
    return totals.scatter_add(0, index.unsqueeze(1).expand_as(values), values)


def _mean_and_mass(totals: Tensor) -> Tensor:
    """Turn weighted sums, whose last column is the weight, into a damped mean and log weight."""
    mass = 1 + totals[:, -1:].relu()
    return torch.cat([totals[:, :-1] / mass, mass.log() / 3], 1)


class Rivalry(nn.Module):
    """Lets each pair see the others that want its track or its detection."""

    def __init__(self) -> None:
        super().__init__()
        self.speak = nn.Linear(WIDTH, MESSAGE_WIDTH + 1)

    def forward(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Return each pair's logit, and its message weighted by its odds."""
        message, logit = self.speak(hidden).split([MESSAGE_WIDTH, 1], 1)
        odds = torch.exp(7 * torch.tanh(logit / 7))
        return logit[:, 0], torch.cat([message * odds, odds], 1)


class LinkScorer(nn.Module):
    def __init__(self, track_features: int) -> None:
        super().__init__()
        self.track = nn.Linear(track_features, WIDTH)
        self.pair = nn.Linear(_PAIR_FEATURES, WIDTH)
        self.first = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        self.rivalries = nn.ModuleList(Rivalry() for _ in range(ROUNDS + 1))
        heard = WIDTH + 2 * (MESSAGE_WIDTH + 1) + 5
        self.updates = nn.ModuleList(
            nn.Sequential(nn.Linear(heard, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(ROUNDS)
        )
        self.birth = nn.Sequential(
            nn.Linear(MESSAGE_WIDTH + 2 + TRAIT_COUNT, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def forward(
        self,
        track_features: Tensor,
        references: Tensor,
        errors: Tensor,
        last_traits: Tensor,
        frames: Tensor,
        boxes: Tensor,
        traits: Tensor,
        rows: Tensor,
        columns: Tensor,
    ) -> tuple[list[Tensor], Tensor]:
        """Return the pairs' logits after each round, and the detections' birth logits."""
        found, references, errors = boxes[columns].unsqueeze(1), references[rows], errors[rows]
        size = box_sizes(references)
        size = torch.cat([size, size], -1)
        offsets = to_offsets(found, references)
        miss = offsets[:, 0] * size[:, 0]
        geometry = torch.cat(
            [
                squash(8 * torch.cat([offsets, (found - references) / size], -1)),
                overlaps(found, references),
            ],
            -1,
        )
        change = 3 * (traits[columns] - last_traits[rows])
        pair = torch.cat([geometry.flatten(1), squash(miss / errors), traits[columns], change], 1)
        hidden = self.first(self.pair(pair) + self.track(track_features)[rows])

        logits = []
        for rivalry, update in zip(self.rivalries, [*self.updates, None], strict=True):
            logit, message = rivalry(hidden)
            logits.append(logit)
            by_detection = sum_by(message, columns, boxes)
            if update is not None:
                rivals = (sum_by(message, rows, frames)[rows], by_detection[columns])
                odds = message[:, -1:].detach()
                chance = odds / (1 + (rivals[0][:, -1:] + rivals[1][:, -1:]).detach() - odds)
                shift = _common_shift(miss[:, :2], errors[:, :2], chance, rows, frames)
                others = [_mean_and_mass(total - message) for total in rivals]
                hidden = hidden + update(torch.cat([hidden, *others, shift], 1))
        newcomer = torch.cat([_mean_and_mass(by_detection), traits, log_aspect(boxes)], 1)
        return logits, self.birth(newcomer)[:, 0]


def _common_shift(
    miss: Tensor, error: Tensor, chance: Tensor, rows: Tensor, frames: Tensor
) -> Tensor:
    """How far the frame's other tracks were all off, as when the camera jerks."""
    weight = chance / error
    by_track = sum_by(torch.cat([weight * miss, weight, chance], 1), rows, frames)
    others = (sum_by(by_track, frames, frames)[frames] - by_track)[rows]
    shift = others[:, :2] / (others[:, 2:4].relu() + 0.3 / error)
    ratios = torch.cat([(miss - shift) / error, shift / error, others[:, 4:]], 1)
    return squash(ratios)
