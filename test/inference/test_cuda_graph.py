"""The torch engine on fake CUDA tensors, which have a device, a type and a shape, and no values."""

from contextlib import contextmanager, nullcontext
from unittest.mock import MagicMock, Mock

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from hat_tracker_ros.inference import torch_engine
from hat_tracker_ros.inference.cuda_graph import capture
from hat_tracker_ros.inference.networks import load_network

pytestmark = pytest.mark.slow
FAKE = FakeTensorMode(allow_non_fake_inputs=True)  # one for all, since transformers caches tensors
READS = ("_local_scalar_dense", "nonzero", "masked_select", "equal")
COPIES = ("copy_", "_to_copy")


class Recording(TorchDispatchMode):
    """Refuses what CUDA refuses in a graph: a copy from or to the host, or a wait for a value."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name = operator.overloadpacket.__name__
        if name in READS and args[0].is_cuda:
            raise RuntimeError(f"{name} waits for the GPU")
        result = operator(*args, **(kwargs or {}))
        tensors = [one for one in tree_leaves((args, result)) if isinstance(one, torch.Tensor)]
        # Except in a copy, a lone number goes as an argument of the kernel.
        if len({one.is_cuda for one in tensors if one.ndim or name in COPIES}) > 1:
            raise RuntimeError(f"{name} copies between the host and the GPU")
        return result


@pytest.fixture
def graph(monkeypatch):
    @contextmanager
    def record(*_, **__):
        with monkeypatch.context() as patch, Recording():
            patch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
            yield

    graph = Mock()
    stand_ins = {"graph": record, "CUDAGraph": MagicMock(return_value=graph), "stream": nullcontext}
    for name, value in (stand_ins | {"Stream": Mock, "current_stream": Mock}).items():
        monkeypatch.setattr(torch.cuda, name, value)
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    return graph


@pytest.mark.parametrize(
    "forward",
    [
        lambda x: x * x.sum().item(),
        lambda x: x.cpu(),
        lambda x: x + torch.ones(2).to(x.device),
        lambda x: x[0].copy_(torch.tensor(3.0)),
    ],
    ids=["read", "download", "upload", "upload of one number"],
)
def test_the_stand_in_refuses_a_transfer(forward, graph):
    with FAKE:
        values = torch.ones(2, device="cuda")
        with pytest.raises(RuntimeError, match="the GPU"), torch.cuda.graph(graph):
            forward(values)


@pytest.mark.parametrize("kind", ["detr", "d_fine", "rt_detr", "rt_detr_v2", "rf_detr", "embedder"])
def test_every_family_runs_as_a_cuda_graph(kind, models, graph, monkeypatch, caplog):
    role = "embedder" if kind == "embedder" else "detector"
    network = load_network(role, models(kind))
    shapes = [output.shape for output in network.module(torch.zeros(1, 3, 128, 128))]
    monkeypatch.setattr(torch_engine, "load_network", lambda *_: network)
    network.module.to = lambda _: network.module  # torch cannot swap real weights for fake ones
    with FAKE:
        for layer in network.module.modules():
            for tensors in (layer._parameters, layer._buffers):
                for name, real in tensors.items():
                    if real is not None:
                        tensors[name] = torch.empty_like(real, device="cuda")
        engine = torch_engine.TorchEngine(role, models(kind), "f16")
        outputs = engine.run(torch.zeros(1, 3, 128, 128, device="cuda"))
    assert "without CUDA graphs" not in caplog.text
    graph.replay.assert_called_once()
    assert [(one.shape, one.dtype, one.is_cuda) for one in outputs] == [
        (shape, torch.float32, True) for shape in shapes
    ]


def test_what_is_recorded_computes_the_same(graph):
    def forward(values):
        sizes = torch.as_tensor([[1, 2], [3, 4]])
        sizes += 1
        sizes[1, 0] = 9
        return [values * sizes]

    (found,) = capture(forward, torch.ones(2))(torch.ones(2))
    assert found.tolist() == [[2, 3], [9, 5]]
