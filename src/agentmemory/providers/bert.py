"""A BERT encoder in numpy, for models that are published as safetensors alone.

The usual way to run one is torch, which would make the installation several times its size.
"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from threadpoolctl import threadpool_limits

Matrix = NDArray[np.float32]

_WORDS = "embeddings.word_embeddings.weight"
_SUPPORTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


class Bert:
    def __init__(self, config: Mapping[str, Any], weights_file: str) -> None:
        for name, supported in _SUPPORTED.items():
            if config.get(name, supported) != supported:
                raise ValueError(f"with {name} {config[name]!r}, it must be in ONNX form.")
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        file = cast(Any, safe_open(weights_file, framework="np"))
        # The table of words is most of a multilingual model, so it stays in the file.
        self._words = file.get_slice(_WORDS)
        self._weights: dict[str, Matrix] = {
            name: file.get_tensor(name).astype(np.float32, copy=False)
            for name in set(file.keys()) - {_WORDS}
        }
        # The user's other cores are for the user's work.
        threadpool_limits(1, "blas")

    def __call__(self, ids: Sequence[int]) -> Matrix:
        """A vector for each token of one text."""
        state = np.concatenate([self._words[each : each + 1] for each in ids], dtype=np.float32)
        state += self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        state += self._weights["embeddings.token_type_embeddings.weight"][0]
        state = self._normalized("embeddings", state)
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention.self", state)
            state = self._added(f"{layer}.attention.output", attended, state)
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", state))
            state = self._added(f"{layer}.output", widened, state)
        return state

    def _attention(self, name: str, state: Matrix) -> Matrix:
        query, key, value = (
            self._linear(f"{name}.{part}", state)
            .reshape(len(state), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / key.shape[2] ** 0.5
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed: Matrix = shares @ value / shares.sum(axis=2, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(state.shape)

    def _added(self, name: str, change: Matrix, state: Matrix) -> Matrix:
        return self._normalized(name, self._linear(f"{name}.dense", change) + state)

    def _linear(self, name: str, state: Matrix) -> Matrix:
        return state @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalized(self, name: str, state: Matrix) -> Matrix:
        centred = state - state.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + self._epsilon)
        scaled: Matrix = centred / spread * self._weights[f"{name}.LayerNorm.weight"]
        return scaled + self._weights[f"{name}.LayerNorm.bias"]


def _gelu(values: Matrix) -> Matrix:
    # The usual approximation, since numpy has no error function.
    result: Matrix = values / 2 * (1 + np.tanh(values * (0.797885 + 0.035677 * values * values)))
    return result
