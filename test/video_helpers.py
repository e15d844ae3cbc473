"""Small real videos whose frames show their own index."""

from fractions import Fraction

import av
import numpy as np

BACKGROUND = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)


def numbered_picture(index):
    pixels = np.roll(BACKGROUND, index, 1)
    pixels[:32, :32] = 4 * index + 1  # the trip through YUV loses a little
    return av.VideoFrame.from_ndarray(pixels, "bgr24")


def index_of(image):
    return round(image[8:24, 8:24, 1].mean() / 4)


def write_video(path, codec="libx264", ticks=range(60), sound=0.0, **options):
    """`ticks` are the frames' times, in thirtieths of a second."""
    with av.open(str(path), "w", options=options) as container:
        video = container.add_stream(codec, 30)
        coder = video.codec_context
        coder.width, coder.height, coder.gop_size = 160, 120, 10
        coder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        audio = container.add_stream("aac", 8000) if sound else None
        for index, tick in enumerate(ticks):
            picture = numbered_picture(index)
            picture.pts, picture.time_base = tick, Fraction(1, 30)
            container.mux(video.encode(picture))
        container.mux(video.encode())
        if audio:
            silence = np.zeros((2, int(8000 * sound)), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "stereo")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux([*audio.encode(samples), *audio.encode()])
    return path


def spoil(path, start, stop, cut=False):
    """Zero or cut out the bytes between two shares of the file."""
    data = path.read_bytes()
    start, stop = (int(len(data) * share) // 188 * 188 for share in (start, stop))
    path.write_bytes(data[:start] + bytes((stop - start) * (not cut)) + data[stop:])
    return path
