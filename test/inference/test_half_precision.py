import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from hat_tracker_ros.inference.half_precision import to_half_precision
from hat_tracker_ros.inference.onnx_export import save_onnx


class Head(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = torch.nn.Conv2d(3, 4, 3), torch.nn.Conv2d(4, 4, 1)

    def forward(self, images):
        large = torch.nn.functional.interpolate(self.first(images).relu(), scale_factor=2.0) * 900
        normalised = large / (large**2).mean(1, keepdim=True).add(1).sqrt()  # squares overflow FP16
        return self.last(normalised).sigmoid() + 3000  # FP16 would step by 2


def test_only_the_heavy_and_safe_parts_become_half(tmp_path):
    torch.manual_seed(0)
    model, images, path = Head(), torch.rand(1, 3, 8, 8), tmp_path / "head.onnx"
    save_onnx(model, {"images": images}, ["boxes"], [{}], {}, path)
    half = to_half_precision(onnx.load(path))
    onnx.checker.check_model(half, full_check=True)
    typed = onnx.shape_inference.infer_shapes(half).graph
    types = {value.name: value.type.tensor_type.elem_type for value in typed.value_info}
    in_half = {n.op_type for n in typed.node if types.get(n.output[0]) == onnx.TensorProto.FLOAT16}
    assert in_half == {"Cast", "Conv", "Relu", "Resize", "Mul"}
    assert {weights.data_type for weights in typed.initializer} == {onnx.TensorProto.FLOAT16}
    (found,) = onnxruntime.InferenceSession(half.SerializeToString()).run(
        None, {"images": images.numpy()}
    )
    assert found.dtype == np.float32
    assert found == pytest.approx(model(images).detach().numpy(), abs=0.01)
