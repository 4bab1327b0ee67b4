import sys

import numpy
import onnxruntime
import uvicorn
from fastapi import FastAPI
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"

app = FastAPI()
tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


@app.get("/embed")
def embed(text: str) -> list[float]:
    tokens = tokenizer.encode(text, padding=None)
    inputs = {
        "input_ids": [tokens.ids],
        "attention_mask": [tokens.attention_mask],
        "token_type_ids": [tokens.type_ids],
    }
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return (mean / numpy.linalg.norm(mean)).tolist()


def main() -> None:
    uvicorn.main(["embedder:app", *sys.argv[1:]])
