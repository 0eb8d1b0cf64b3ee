"""Sentence embeddings of the shared documents, computed once and kept in the user's cache."""

import os
from pathlib import Path

import numpy as np

from benchmarks import data

MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2 as ONNX
N_TOKENS, MOST_DOCUMENTS, BATCH = 48, 3000, 32
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "graphclust-benchmarks"


def embedded(name: str, n_rows: int = MOST_DOCUMENTS) -> data.Labelled:
    """The openings of a random sample of one of `data.texts`, as unit vectors."""
    path = CACHE / f"{name}-{MOST_DOCUMENTS}-{N_TOKENS}.npz"
    if not path.exists():
        texts, truth = data.texts(name)
        if name == "20news":  # the headers would fill the opening
            texts = [text.partition("\n\n")[2] for text in texts]
        rows = np.random.default_rng(0).permutation(len(texts))[:MOST_DOCUMENTS]
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, X=embed([texts[row] for row in rows]), truth=truth[rows])
    with np.load(path) as saved:
        return data.Labelled(saved["X"][:n_rows], saved["truth"][:n_rows])


def embed(texts: list[str]) -> np.ndarray:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Padding, Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=N_TOKENS), Padding()
    encoder = tokenizer.compile()
    model, sums = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx")), []
    for start in range(0, len(texts), BATCH):
        batch = encoder.encode_batch(texts[start : start + BATCH])
        ids, mask = np.array([(text.ids, text.attention_mask) for text in batch]).swapaxes(0, 1)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums.append(np.einsum("ijk,ij->ik", model.run(None, inputs)[0], mask.astype(np.float32)))
    X = np.vstack(sums)
    return X / np.linalg.norm(X, axis=1, keepdims=True)
