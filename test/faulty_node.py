"""The node with a detector that fails, dawdles or hangs while the file $FAULT says so."""

import os
import sys
import time
from pathlib import Path

from hat_tracker_ros.node import health
from hat_tracker_ros.node.__main__ import main
from hat_tracker_ros.vision.detector import Detector

fault, load, detect = Path(os.environ["FAULT"]), Detector.__init__, Detector.detect


def wait_while_hung():
    while fault.read_text() == "hang":
        fault.with_name("hanging").touch()
        time.sleep(0.02)


def faulty_load(*arguments):
    wait_while_hung()
    load(*arguments)


def faulty_detect(*arguments):
    wait_while_hung()
    if fault.read_text() == "fail":
        raise RuntimeError("out of memory")
    time.sleep(0.3 * (fault.read_text() == "dawdle"))
    return detect(*arguments)


Detector.__init__, Detector.detect, health.HUNG_SECONDS = faulty_load, faulty_detect, 2.5
sys.exit(main())
