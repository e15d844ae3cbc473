"""An ONNX graph with its heavy arithmetic in FP16, and all that is delicate left in FP32."""

import onnx
from onnx import TensorProto
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

HEAVY = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
# Powers, sums and quotients are missing on purpose: they are what overflows.
SAFE = HEAVY | {
    *("Add", "Mul", "Sub", "Softmax", "BatchNormalization", "LayerNormalization"),
    *("Clip", "Erf", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Sigmoid"),
    *("AveragePool", "GlobalAveragePool", "MaxPool", "Resize"),
    *("Concat", "Expand", "Flatten", "Gather", "Identity", "Pad", "Reshape", "Slice", "Split"),
    *("Squeeze", "Tile", "Transpose", "Unsqueeze", "Where"),
}


def to_half_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Inputs, outputs and what follows the last weights (boxes, norms) stay FP32."""
    model = onnx.shape_inference.infer_shapes(model)
    for index, node in enumerate(model.graph.node):
        node.name = f"{node.name}#{index}"  # the converter goes by names, which need not differ
    own = {node.name for node in model.graph.node}
    kept = own - _half_nodes(model.graph)
    half = OnnxModel(
        convert_float_to_float16(
            model, keep_io_types=True, disable_shape_infer=True, node_block_list=kept
        )
    )
    # The converter passes values through FP16 even between two FP32 nodes. Its own remedy would
    # also skip the model's casts, such as those that round.
    added = {node.output[0]: node for node in half.nodes() if node.name not in own}
    for cast in added.values():
        if earlier := added.get(cast.input[0]):
            cast.input[0] = earlier.input[0]
    half.prune_graph()
    half.topological_sort()
    result: onnx.ModelProto = half.model
    return result


def _half_nodes(graph: onnx.GraphProto) -> set[str]:
    """The heavy nodes that pixels reach, and the safe ones that lead from one to another."""
    floats = {
        value.name
        for value in (*graph.value_info, *graph.output)
        if value.type.tensor_type.elem_type == TensorProto.FLOAT
    }
    feeding_heavy: set[str] = set()
    for node in reversed(graph.node):
        if node.op_type in HEAVY or feeding_heavy.intersection(node.output):
            feeding_heavy.update(node.input)
    from_pixels, chosen, halves = {graph.input[0].name}, set(), set[str]()
    for node in graph.node:
        results = floats.intersection(node.output)
        if results and from_pixels.intersection(node.input):
            from_pixels |= results
            # What an FP32 node made, such as a variance, may not fit, and stays FP32.
            continues = halves.intersection(node.input) and results & feeding_heavy
            if node.op_type in HEAVY or (node.op_type in SAFE and continues):
                chosen.add(node.name)
                halves |= results
    return chosen
