"""Hub models to ONNX. Runs as a process of its own, so that torch never stays in a CPU node."""

import sys
from pathlib import Path
from typing import cast

from hat_tracker_ros.errors import first_line
from hat_tracker_ros.inference.engine import Role
from hat_tracker_ros.inference.networks import load_network
from hat_tracker_ros.inference.onnx_export import save_onnx


def export(role: Role, folder: Path, path: Path, recipe: str) -> None:
    network = load_network(role, folder, for_export=True)
    save_onnx(
        network.module,
        {"images": network.example},
        network.outputs,
        free_axes=[network.free_axes],
        metadata={"recipe": recipe, **network.metadata},
        path=path,
    )


def main() -> None:
    role, folder, path, recipe = sys.argv[1:]
    try:
        export(cast(Role, role), Path(folder), Path(path), recipe)
    except Exception as error:
        sys.exit(first_line(error))


if __name__ == "__main__":
    main()
