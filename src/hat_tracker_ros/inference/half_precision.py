"""An ONNX graph with its heavy arithmetic in FP16, and all that is delicate left in FP32."""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

HEAVY = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
# Powers, sums and quotients are missing on purpose: they are what overflows.
SAFE = HEAVY | {
    *("Add", "Mul", "Sub", "Softmax", "BatchNormalization", "LayerNormalization"),
    *("Clip", "Erf", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Sigmoid"),
    *("AveragePool", "GlobalAveragePool", "MaxPool", "Resize"),
    *("Concat", "Expand", "Flatten", "Gather", "Identity", "Pad", "Reshape", "Slice", "Split"),
    *("Squeeze", "Tile", "Transpose", "Unsqueeze", "Where"),
}
_LARGEST = float(np.finfo(np.float16).max)


def to_half_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Inputs, outputs and what follows the last weights (boxes, norms) stay FP32."""
    model = onnx.shape_inference.infer_shapes(model)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    floats = {name for name, tensor in weights.items() if tensor.data_type == TensorProto.FLOAT}
    floats |= {
        value.name
        for value in (*graph.input, *graph.value_info, *graph.output)
        if value.type.tensor_type.elem_type == TensorProto.FLOAT
    }
    chosen = _half_nodes(graph, floats)
    halves: set[str] = set()
    nodes: list[NodeProto] = []

    def as_half(name: str) -> str:
        half = f"{name}/f16"
        if name not in halves and name in weights:
            values = numpy_helper.to_array(weights[name]).clip(-_LARGEST, _LARGEST)
            graph.initializer.append(numpy_helper.from_array(np.asarray(values, np.float16), half))
        elif name not in halves:
            nodes.append(helper.make_node("Cast", [name], [half], to=TensorProto.FLOAT16))
        halves.add(name)
        return half

    for index, node in enumerate(graph.node):
        back = []
        if index in chosen:
            data_inputs = node.input[:1] if node.op_type == "Resize" else node.input  # not scales
            for place, name in enumerate(data_inputs):
                node.input[place] = as_half(name) if name in floats else name
            for place, name in enumerate(node.output):
                if name in floats:
                    halves.add(name)
                    node.output[place] = half = as_half(name)
                    back.append(helper.make_node("Cast", [half], [name], to=TensorProto.FLOAT))
        nodes += [node, *back]
    _keep_needed(graph, nodes)
    return model


def _half_nodes(graph: onnx.GraphProto, floats: set[str]) -> set[int]:
    """The heavy nodes that pixels reach, and the safe ones that lead from one to another."""
    feeding_heavy: set[str] = set()
    for node in reversed(graph.node):
        if node.op_type in HEAVY or feeding_heavy.intersection(node.output):
            feeding_heavy.update(node.input)
    from_pixels, chosen, halves = {graph.input[0].name}, set(), set[str]()
    for index, node in enumerate(graph.node):
        results = floats.intersection(node.output)
        if results and from_pixels.intersection(node.input):
            from_pixels |= results
            # What an FP32 node made, such as a variance, may not fit, and stays FP32.
            continues = halves.intersection(node.input) and results & feeding_heavy
            if node.op_type in HEAVY or (node.op_type in SAFE and continues):
                chosen.add(index)
                halves |= results
    return chosen


def _keep_needed(graph: onnx.GraphProto, nodes: list[NodeProto]) -> None:
    """Make these the graph's nodes, less the casts and weights that nothing reads."""
    needed = {value.name for value in (*graph.input, *graph.output)}
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed |= _names_read(node)
            kept.append(NodeProto.FromString(node.SerializeToString()))
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(reversed(kept))


def _names_read(node: NodeProto) -> set[str]:
    inner = (_names_read(child) for branch in node.attribute for child in branch.g.node)
    return set(node.input).union(*inner)
