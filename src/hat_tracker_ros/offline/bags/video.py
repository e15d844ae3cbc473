"""H.264 and H.265 in a bag, where an image depends on the messages before it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from hat_tracker_ros.errors import FrameError, require_extra
from hat_tracker_ros.limits import MAX_PIXELS
from hat_tracker_ros.stream.inputs import Messages

_CODECS = {"264|avc": "h264", "265|hevc": "hevc"}
_MAX_DELAY = 32  # packets; the standards let a picture wait for 16


def codec_of(message: Any) -> str | None:
    """None for a message that is a picture by itself."""
    stated = message.encoding if hasattr(message, "pts") else getattr(message, "format", "")
    codec = next(
        (name for words, name in _CODECS.items() if re.search(words, stated.lower())), None
    )
    if not codec and hasattr(message, "pts"):
        raise FrameError("encoding", f"the video encoding {stated!r} is neither H.264 nor H.265")
    return codec


class VideoDecoder:
    def __init__(self, codec: str, skip: Callable[[int, FrameError], None]) -> None:
        """`skip` is told the number of each message that gives no image."""
        require_extra("video", f"{codec} in a bag", "av")
        import av

        self._av, self._skip = av, skip
        self._context: Any = av.CodecContext.create(codec, "r")
        self._context.options = {"max_pixels": str(MAX_PIXELS)}
        self._context.thread_type = "SLICE"  # whole frames in parallel would each come late
        self._pending: dict[int, Messages] = {}
        self._arrival = 0

    def decode(self, packet: Messages) -> Iterator[Messages]:
        """The images that are ready with this packet, each with its own header and number."""
        assert packet.image
        self._pending[packet.number], self._arrival = packet, packet.arrival
        if len(packet.image.data):  # an empty one would end the stream
            coded = self._av.Packet(packet.image.data.tobytes())
            coded.pts = packet.number
            yield from self._images(coded)
        self._give_up(packet.number - _MAX_DELAY)

    def finish(self) -> Iterator[Messages]:
        yield from self._images(None)
        self._give_up(max(self._pending, default=0))

    def _images(self, coded: Any) -> Iterator[Messages]:
        with suppress(self._av.FFmpegError):  # its message is given up later
            for picture in self._context.decode(coded):
                if packet := self._pending.pop(picture.pts, None):
                    bgr = picture.to_ndarray(format="bgr24")
                    image = SimpleNamespace(header=packet.header, encoding="bgr8", is_bigendian=0)
                    image.height, image.width = picture.height, picture.width
                    image.step, image.data = 3 * picture.width, bgr.ravel()
                    yield packet._replace(image=image, arrival=self._arrival)

    def _give_up(self, last: int) -> None:
        problem = "its video packet is damaged, too large, or comes before the first key frame"
        for number in [number for number in self._pending if number <= last]:
            del self._pending[number]
            self._skip(number, FrameError("corrupt", problem))
