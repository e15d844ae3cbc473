"""`hat-tracker prepare`."""

from argparse import Namespace

from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.pipeline import Pipeline


def run(arguments: Namespace) -> None:
    Pipeline(load_config(arguments.config, arguments.set))
    print("The models are ready: starting with these settings needs no network.")
