"""The compression of an image's layers."""

import gzip
import io
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.builders.image import blob


@given(st.lists(st.binary(max_size=300), max_size=20))
def test_a_blob_is_the_same_however_it_is_written(pieces):
    def pack(pieces, threads):
        sink = io.BytesIO()
        with ThreadPoolExecutor(threads) as pool:
            stream = blob.Blob(sink, pool, blob.compressor([]))
            for piece in pieces:
                stream.write(piece)
            stream.close()
        return sink.getvalue(), stream.plain.digest(), stream.packed.digest()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blob, "MEMBER", 64)
        whole = pack([b"".join(pieces)], 1)
        assert pack(pieces, 3) == whole
    assert gzip.decompress(whole[0]) == b"".join(pieces)


def test_weights_are_stored_and_text_beside_them_is_compressed():
    numbers = random.Random(0)
    weights = b"".join(struct.pack("<f", numbers.gauss(0, 0.02))[2:] for _ in range(2**16))
    compress = blob.compressor([], may_store=True)
    assert len(blob.compressor([])(weights)) < len(weights) < len(compress(weights))
    assert gzip.decompress(compress(weights)) == weights
    assert len(compress(b"text " * 2**16)) < 2**16
