"""Which files of a repository are taken. The layouts follow those of well-known models."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.decide import weights
from gen2nix.model.errors import Gen2nixError

# Each layout has the files to take, and those to leave.
LAYOUTS = {
    "every format": (
        "config.json model.safetensors 1_Pooling/config.json",
        "pytorch_model.bin tf_model.h5 flax_model.msgpack rust_model.ot model.onnx onnx/model.onnx "
        "onnx/config.json openvino/openvino_model.bin coreml/a.mlpackage/Data/weights/weight.bin",
    ),
    "shards": (
        "model-00001-of-00002.safetensors model-00002-of-00002.safetensors "
        "model.safetensors.index.json",
        "pytorch_model-00001-of-00002.bin pytorch_model.bin.index.json consolidated.safetensors "
        "original/consolidated.00.pth original/params.json training_args.bin runs/a/events",
    ),
    "a part in another format": (
        "model.safetensors 2_Dense/pytorch_model.bin",
        "pytorch_model.bin",
    ),
    "parts side by side": ("pytorch_model.bin head.safetensors vae2.1.pth t5.safetensors", "t5.pt"),
    "only a variant, and a head": ("model.fp16.safetensors head.pt", ""),
    "only Mistral's layout": ("consolidated.safetensors params.json", ""),
    "only ONNX": (
        "tokenizer.json onnx/model.onnx onnx/model.onnx_data",
        "onnx/model_fp16.onnx onnx/model_q4f16.onnx onnx/model_q4.onnx_data onnx/model_int8.onnx",
    ),
    "a pipeline": (
        "model_index.json unet/diffusion_pytorch_model.safetensors scheduler/config.json",
        "v1-5.safetensors v1-5.ckpt unet/diffusion_pytorch_model.bin "
        "unet/diffusion_pytorch_model.fp16.safetensors",
    ),
    "one GGUF in shards": ("a-00001-of-00002.gguf a-00002-of-00002.gguf", ""),
    "no weights": ("tokenizer.json runs/log", ""),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_format_of_the_weights_is_taken(layout):
    taken, left = map(str.split, LAYOUTS[layout])
    assert weights.usual_files("m", taken + left) == sorted(taken)


def test_several_quantisations_need_a_choice():
    with pytest.raises(Gen2nixError, match=r'include = \["a-Q4.gguf"\]'):
        weights.usual_files("m", ["a-Q4.gguf", "a-Q8.gguf"])


ALL_PATHS = sorted(set(" ".join(map(" ".join, LAYOUTS.values())).split()))


@given(st.sets(st.sampled_from([path for path in ALL_PATHS if not path.endswith(".gguf")])))
def test_the_choice_is_stable_and_has_weights_if_the_repository_has(paths):
    chosen = weights.usual_files("m", sorted(paths))
    assert set(chosen) <= paths
    assert chosen == weights.usual_files("m", sorted(paths, reverse=True))
    assert bool(weights.best_format(chosen)) == bool(weights.best_format(paths))
