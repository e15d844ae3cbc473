"""TrackSSM and the link scorer as one network, trained together and exported as one graph."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hat_tracker_ros.inference.onnx_export import OPSET, save_onnx
from hat_tracker_ros.tracking.association.network import INPUT_NAMES, WEIGHTS_FORMAT, NetworkOutput
from hat_tracker_ros.tracking.association.scene import CONTEXT_COUNT
from hat_tracker_ros.tracking.candidates import DETECTION_FEATURES
from hat_tracker_ros.training.geometry import box_units, from_offsets, to_offsets, typical_step
from hat_tracker_ros.training.link_scorer import LinkScorer
from hat_tracker_ros.training.trackssm import Prediction, TrackSSM

AVERAGED_SIGHTINGS = 8


class Outputs(NamedTuple):
    prediction: Prediction
    predicted_boxes: Tensor  # 4 x tracks
    expected_errors: Tensor  # 4 x tracks
    link_logits: list[Tensor]
    birth_logits: Tensor


class TrackerNetwork(nn.Module):
    def __init__(self, motion: TrackSSM) -> None:
        super().__init__()
        self.motion = motion
        self.scorer = LinkScorer(motion.size.width + 5 + 2 * DETECTION_FEATURES + CONTEXT_COUNT)

    def forward(self, *scene: Tensor) -> tuple[Tensor, ...]:
        """A Scene's fields in, a NetworkOutput's out."""
        _, boxes, errors, links, births = self.run(*scene)
        return boxes.t(), errors.t(), links[-1], births

    def run(self, *scene: Tensor) -> Outputs:
        # From here on the items are on the last axis.
        history, ages, box_features, context, *rest = (
            part.permute(*range(1, part.dim()), 0) for part in scene
        )
        prediction = self.motion(history, ages, box_features)
        last, unit = history[0], typical_step(ages[:1])
        # The scorer may shape the flow feature, but the box and its error stay honest estimates.
        boxes = from_offsets(prediction.steps[-1].detach().t() * unit, last)
        relative_errors = prediction.log_error.detach().t().exp() * unit
        errors = relative_errors * box_units(last)
        recent = slice(AVERAGED_SIGHTINGS)
        spreads = torch.cat([relative_errors, unit]).log() / 2 + 1
        features = [
            prediction.flow.t(),
            spreads,
            box_features[0],
            box_features[recent].mean(0),
            context,
        ]
        references = torch.cat([boxes, last, history[recent].mean(0)])
        logits = self.scorer(torch.cat(features), references, errors, box_features[0], *rest)
        return Outputs(prediction, boxes, errors, *logits)

    def losses(
        self, scene: list[Tensor], true_boxes: Tensor, links: Tensor, births: Tensor
    ) -> dict[str, Tensor]:
        """Targets that are unknown are NaN."""
        outputs = self.run(*scene)
        seen = true_boxes[:, 0].isfinite()
        true_step = to_offsets(true_boxes[seen].t(), scene[0][seen, 0].t()).t()
        true_step = (true_step / typical_step(scene[1][seen, :1])).clamp(-30, 30)
        steps = [step[seen] for step in outputs.prediction.steps]
        log_error = outputs.prediction.log_error[seen]
        *early, final = (_cross_entropy(logits, links) for logits in outputs.link_logits)
        return {
            "motion": self.motion.step_loss(steps, true_step),
            # The likelihood of a Laplace distribution.
            "error": (log_error + (steps[-1].detach() - true_step).abs() / log_error.exp()).mean(),
            "link": final,
            "early": torch.stack(early).mean(),
            "birth": _cross_entropy(outputs.birth_logits, births),
        }

    def export(self, path: Path, metadata: dict[str, str] | None = None) -> None:
        shape = (2, self.motion.size.history_length)
        box, pairs = torch.tensor([0.0, 0.0, 1.0, 1.0]), torch.tensor([0, 1, 1, 0, 1])
        example = (
            box.repeat(*shape, 1),
            torch.ones(shape),
            torch.ones(*shape, DETECTION_FEATURES),
            torch.ones(2, CONTEXT_COUNT),
            torch.zeros(2, dtype=torch.int64),
            box.repeat(3, 1),
            torch.ones(3, DETECTION_FEATURES),
            pairs,
            pairs.clone(),
        )
        counts = ["tracks"] * 5 + ["detections"] * 2 + ["pairs"] * 2
        torch.onnx.register_custom_op_symbolic("aten::index_add", _add_rows, OPSET)  # type: ignore
        save_onnx(
            self,
            dict(zip(INPUT_NAMES, example, strict=True)),
            list(NetworkOutput._fields),
            free_axes=[{0: count} for count in counts],
            metadata={"format": WEIGHTS_FORMAT, **(metadata or {})},
            path=path,
        )


def _add_rows(graph: Any, totals: Any, _dim: Any, index: Any, rows: Any, _alpha: Any) -> Any:
    """Export `index_add` along rows. torch's own rule goes by element, and drops repeats."""
    index = graph.op("Unsqueeze", index, graph.op("Constant", value_t=torch.tensor([1])))
    return graph.op("ScatterND", totals, index, rows, reduction_s="add")


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    known = targets.isfinite()
    return functional.binary_cross_entropy_with_logits(logits[known], targets[known])
