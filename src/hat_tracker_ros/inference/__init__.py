"""Model download, export, cache and the engines that run them."""

import os

# These libraries report usage as soon as they are imported, and only this package imports them.
os.environ.update(
    OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1"
)
