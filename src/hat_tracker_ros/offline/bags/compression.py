"""rosbag2's own compression, of whole files and of single messages."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def unpack_message(data: bytes | memoryview) -> bytes | memoryview:
    """CDR starts with a zero, so a lone file needs no metadata.yaml to tell."""
    return zstd.decompress(data) if data[:4] == ZSTD_MAGIC else data


@contextmanager
def unpacked_file(path: Path) -> Iterator[Path]:
    """Yield a temporary copy. Of a damaged file it holds the start, and so is itself cut short."""
    with tempfile.NamedTemporaryFile(prefix="hat-tracker-") as copy, zstd.open(path) as packed:
        try:
            while block := packed.read1(2**20):
                copy.write(block)
        except (EOFError, zstd.ZstdError):
            pass
        copy.flush()
        yield Path(copy.name)
