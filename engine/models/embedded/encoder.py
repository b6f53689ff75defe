"""Turns texts into vectors."""

from collections.abc import Sequence

import numpy as np

from engine.errors import NotReadyError
from engine.models.embedded.graph import INPUT, WIDTH, open_session
from engine.models.embedded.pieces import END, START, Pieces
from engine.models.embedded.tensors import Floats, Tensors
from engine.models.embedded.weights import Weights

# The model was trained on 128 tokens, of which two mark the start and the end.
MAX_PIECES = 126
# More characters than that many pieces usually span; it bounds the work for one chunk.
_WINDOW = 640


class Encoder:
    """The sentence encoder. Loading and embedding block; threads may share one."""

    def __init__(self, weights: Weights) -> None:
        self.name = weights.name
        try:
            self._tensors = Tensors(weights.folder / "model.safetensors")
            self._session = open_session(self._tensors)
            self._pieces = Pieces(weights.folder / "tokenizer.json")
        except OSError as error:
            raise NotReadyError(f"cannot read {error.filename}: {error.strerror}") from error

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row of length one for each text. What is beyond one chunk is not read."""
        vectors = {text: self._vector(text) for text in dict.fromkeys(texts)}
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, WIDTH)

    def chunks(self, text: str) -> list[str]:
        """Slices that `embed` reads whole. They cover the text and overlap by a quarter."""
        if len(text) <= 4 * _WINDOW and self._fits(text):
            return [text]
        chunks, start = [], 0
        while True:
            chunk = text[start : start + _WINDOW]
            while (count := len(self._pieces.ids(chunk))) > MAX_PIECES:
                chunk = chunk[: max(1, len(chunk) * MAX_PIECES // count)]
            chunks.append(chunk)
            if start + len(chunk) == len(text):
                return chunks
            start += len(chunk) - len(chunk) // 4

    def _fits(self, text: str) -> bool:
        return len(self._pieces.ids(text)) <= MAX_PIECES

    def _vector(self, text: str) -> Floats:
        ids = [START, *self._pieces.ids(text)[:MAX_PIECES], END]
        words = self._tensors.rows("embeddings.word_embeddings.weight", ids)
        mean: Floats = self._session.run(None, {INPUT: words})[0].mean(axis=0)
        return mean / np.linalg.norm(mean)
