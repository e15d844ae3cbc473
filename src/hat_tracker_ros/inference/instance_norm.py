"""Instance normalisation that was exported as MeanVarianceNormalization, as in `person-reid`.

ONNX Runtime gives that operator no epsilon, so one constant channel makes every output NaN.
"""

import mmap
from pathlib import Path

_OPERATOR = "MeanVarianceNormalization"
_EPSILON = 1e-9


def needs_epsilon(path: Path) -> bool:
    """Without parsing the file, which would slow every start."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(_OPERATOR.encode()) >= 0


def with_epsilon(serialised: bytes) -> bytes:
    import onnx
    from onnx.helper import make_node, make_tensor

    model = onnx.load_from_string(serialised)
    epsilon = make_tensor("epsilon", onnx.TensorProto.FLOAT, [], [_EPSILON])
    for index, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type == _OPERATOR and [list(axes.ints) for axes in node.attribute] == [[2, 3]]:
            (source,), (result,) = node.input, node.output
            mean, centred, squares, variance, small, padded, deviation = (
                f"{result}/{step}" for step in range(7)
            )
            del model.graph.node[index]
            steps = [
                make_node("GlobalAveragePool", [source], [mean]),
                make_node("Sub", [source, mean], [centred]),
                make_node("Mul", [centred, centred], [squares]),
                make_node("GlobalAveragePool", [squares], [variance]),
                make_node("Constant", [], [small], value=epsilon),
                make_node("Add", [variance, small], [padded]),
                make_node("Sqrt", [padded], [deviation]),
                make_node("Div", [centred, deviation], [result]),
            ]
            for step in reversed(steps):
                model.graph.node.insert(index, step)
    mended: bytes = model.SerializeToString()
    return mended
