"""Write the commented parameter file and the reference page from the settings' declarations."""

import json
import textwrap
from pathlib import Path

from hat_tracker_ros.config import LIVE_SETTINGS, allowed_range, settings


def parameter_file() -> str:
    lines = [
        "# Every setting at its default. Copy this file, keep what you change, and pass it as",
        "# params_file:=FILE to the launch file or as --config FILE to hat-tracker.",
        "/**:",
        "  ros__parameters:",
    ]
    for name, field in settings():
        section, key = name.split(".")
        if f"    {section}:" not in lines:
            lines += ["", f"    {section}:"]
        comment = textwrap.wrap(field.description, 92)
        lines += [
            *(f"      # {line}" for line in comment),
            f"      {key}: {json.dumps(field.default)}",
        ]
    return "\n".join(lines) + "\n"


def reference_page() -> str:
    rows = "".join(
        f"| `{name}`{' (live)' * (name in LIVE_SETTINGS)} | `{json.dumps(field.default)}` "
        f"| {allowed_range(field)} | {field.description} |\n"
        for name, field in settings()
    )
    return f"""\
# Settings

The same names serve as ROS parameters, in `--config FILE` and in `--set KEY=VALUE`. The file is a
ROS parameter file keyed `/**`, like [config/tracker.yaml](../config/tracker.yaml). A misspelt name
or a value out of range is an error. Score thresholds are on the
[common scale](models.md#one-score-scale), whatever the detector. Those marked live can be changed
with `ros2 param set` while the node tracks; the others are read at configure.

| name | default | range | meaning |
|---|---|---|---|
{rows}
This page is written by `scripts/support/settings_reference.py`.
"""


FILES = {"config/tracker.yaml": parameter_file, "docs/settings.md": reference_page}

if __name__ == "__main__":
    for name, render in FILES.items():
        (Path(__file__).parents[2] / name).write_text(render())
