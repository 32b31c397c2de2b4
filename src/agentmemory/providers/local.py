"""A sentence-embedding model in ONNX form, run on this machine's CPU."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from agentmemory.common.errors import UnavailableError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
# The length that MiniLM was tuned for.
_MAX_TOKENS = 256


class NoRuntimeError(UnavailableError):
    """Trying again cannot help."""


class LocalEmbeddings:
    # Small, so that the embedding job often gets the chance to give way to requests.
    batch_size = 8

    def __init__(self, model: str) -> None:
        self.name = f"local/{model}"
        if find_spec("onnxruntime") is None:
            raise NoRuntimeError(
                "The local model needs onnxruntime, which is not installed. Some systems have none."
            )
        try:
            import onnxruntime
            import tokenizers

            options = onnxruntime.SessionOptions()
            # One thread and no arena: the user's cores and memory are for the user's work.
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.enable_cpu_mem_arena = False
            onnxruntime.disable_telemetry_events()
            tokenizers.set_max_threads(1)
            self._tokenizer = tokenizers.Tokenizer.from_file(_fetch(model, _TOKENIZER)).compile()
            self._truncation = tokenizers.Truncation(_MAX_TOKENS)
            self._session = onnxruntime.InferenceSession(
                _fetch(model, _WEIGHTS), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # The three libraries' errors share no narrower base.
            reason = str(error).strip().partition("\n")[0]
            raise UnavailableError(f"Cannot load the embedding model {model}: {reason}") from error
        self._input_names = [each.name for each in self._session.get_inputs()]

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        # One at a time: a quantised model's output depends on what else is in the batch.
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> Sequence[float]:
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: inputs[name] for name in self._input_names})[0]
        mean: Sequence[float] = tokens[0].mean(axis=0)
        return mean


@cache
def load_local_model(model: str) -> LocalEmbeddings:
    """All tenants share one copy."""
    return LocalEmbeddings(model)


def _fetch(model: str, file_name: str) -> str:
    folder = Path(model).expanduser()
    if folder.is_absolute():
        return str(folder / file_name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, file_name)
    # The model is public, so the user's backup token stays out of the request.
    return cached if isinstance(cached, str) else hf_hub_download(model, file_name, token=False)
