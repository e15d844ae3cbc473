import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("program", ["cli prepare", "inference.runtime_check"])
def test_a_runtime_that_aborts_at_import_is_explained(program, root, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os; os.abort()")
    result = subprocess.run(
        [sys.executable, "-m", *f"hat_tracker_ros.{program}".split()],
        env=os.environ | {"PYTHONPATH": f"{tmp_path}:{root / 'src'}"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "crashes as it starts (Aborted)" in result.stderr and "nvpmodel" in result.stderr
