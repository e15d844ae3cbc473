"""Recordings in, files out."""

import os

# Failures are reported here in one line, so OpenCV and its decoder need not print their own.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
