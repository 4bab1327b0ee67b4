"""The compression of an image's layers."""

import gzip
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.builders.image import layer


@given(st.lists(st.binary(max_size=300), max_size=20))
def test_a_blob_is_the_same_however_it_is_written(pieces):
    def pack(pieces, threads):
        sink = io.BytesIO()
        with ThreadPoolExecutor(threads) as pool:
            stream = layer.Blob(sink, pool, layer.compressor([]))
            for piece in pieces:
                stream.write(piece)
            stream.close()
        return sink.getvalue(), stream.plain.digest(), stream.packed.digest()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layer, "_MEMBER", 64)
        whole = pack([b"".join(pieces)], 1)
        assert pack(pieces, 3) == whole
    assert gzip.decompress(whole[0]) == b"".join(pieces)
