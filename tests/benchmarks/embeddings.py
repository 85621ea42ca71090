"""Local embeddings, so that the task-to-note benchmark can tell whether they would be worth having.

It needs onnxruntime, tokenizers and huggingface_hub, on which the product does not depend.
"""

import hashlib
import sqlite3
from functools import cache

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
CHUNK_CHARACTERS = 600
CHUNKS = 4  # of a note; a query has one, which is twice as long


class Embeddings:
    def __init__(self, cache_file):
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(
            hf_hub_download(MODEL, "onnx/model.onnx"), options
        )
        self._stored = sqlite3.connect(cache_file, isolation_level=None)
        self._stored.execute("PRAGMA synchronous = OFF")
        self._stored.execute("CREATE TABLE IF NOT EXISTS vectors (digest PRIMARY KEY, vector)")
        self._of_note = cache(self._embed_note)

    def likeness(self, text, notes):
        """Each note's cosine with the text, by its best chunk, scaled to run from 0 to 1."""
        query = self._vector(text[: 2 * CHUNK_CHARACTERS])
        cosines = {note.name: float((self._of_note(note) @ query).max()) for note in notes}
        least, most = min(cosines.values()), max(cosines.values())
        return {name: (value - least) / (most - least or 1) for name, value in cosines.items()}

    def _embed_note(self, note):
        text = f"{note.name.removesuffix('.md')}\n{note.text}"
        starts = range(0, len(text), CHUNK_CHARACTERS)[:CHUNKS]
        return numpy.stack([self._vector(text[at : at + CHUNK_CHARACTERS]) for at in starts])

    def _vector(self, text):
        digest = hashlib.sha256(text.encode()).digest()
        for (kept,) in self._stored.execute("SELECT vector FROM vectors WHERE digest=?", [digest]):
            return numpy.frombuffer(kept, numpy.float32)
        ids = numpy.array([self._tokenizer.encode(text).ids])
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self._model.run(None, given)[0][0].mean(axis=0)
        vector /= numpy.linalg.norm(vector)
        self._stored.execute("INSERT INTO vectors VALUES (?, ?)", (digest, vector.tobytes()))
        return vector
