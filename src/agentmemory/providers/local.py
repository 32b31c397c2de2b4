"""A sentence-embedding model, run on this machine's CPU."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentmemory.common.errors import UnavailableError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ONNX, _SAFETENSORS = "onnx/model_quantized.onnx", "model.safetensors"
# The length that MiniLM was tuned for.
_MAX_TOKENS = 256

# From a text's token ids to a vector for each.
_Encoder = Callable[[Sequence[int]], NDArray[np.float32]]


class NoRuntimeError(UnavailableError):
    """Trying again cannot help."""


class LocalEmbeddings:
    # Small, so that the embedding job often gets the chance to give way to requests.
    batch_size = 8

    def __init__(self, model: str) -> None:
        self.name = f"local/{model}"
        try:
            import tokenizers

            is_onnx = model == DEFAULT_MODEL or _has_onnx(model)
            self._encode, most_tokens = _open_onnx(model) if is_onnx else _open_safetensors(model)
            tokenizers.set_max_threads(1)
            tokenizer_file = _fetch(model, "tokenizer.json")
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file).compile()
            self._truncation = tokenizers.Truncation(most_tokens)
        except NoRuntimeError:
            raise
        except Exception as error:  # The libraries' errors share no narrower base.
            reason = str(error).strip().partition("\n")[0]
            raise UnavailableError(f"Cannot load the embedding model {model}: {reason}") from error

    def embed(self, texts: Sequence[str], *, as_query: bool) -> Sequence[Sequence[float]]:
        # One at a time: a quantised model's output depends on what else is in the batch.
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> Sequence[float]:
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        mean: Sequence[float] = self._encode(encoding.ids).mean(axis=0)
        return mean


@cache
def load_local_model(model: str) -> LocalEmbeddings:
    """All tenants share one copy."""
    return LocalEmbeddings(model)


def _open_onnx(model: str) -> tuple[_Encoder, int]:
    if find_spec("onnxruntime") is None:
        raise NoRuntimeError(
            "The local model needs onnxruntime, which is not installed. Some systems have none."
        )
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # One thread and no arena: the user's cores and memory are for the user's work.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(
        _fetch(model, _ONNX), options, providers=["CPUExecutionProvider"]
    )
    names = [each.name for each in session.get_inputs()]

    def encode(token_ids: Sequence[int]) -> NDArray[np.float32]:
        ids = np.array([token_ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(session.run(None, {name: inputs[name] for name in names})[0][0])

    return encode, _MAX_TOKENS


def _open_safetensors(model: str) -> tuple[_Encoder, int]:
    from agentmemory.providers.bert import Bert

    def read(file_name: str) -> Any:
        return json.loads(Path(_fetch(model, file_name)).read_bytes())

    if not read("1_Pooling/config.json").get("pooling_mode_mean_tokens"):
        raise ValueError("it does not pool its tokens by their mean.")
    most_tokens = min(read("sentence_bert_config.json")["max_seq_length"], _MAX_TOKENS)
    return Bert(read("config.json"), _fetch(model, _SAFETENSORS)), most_tokens


def _has_onnx(model: str) -> bool:
    """What is on this machine decides, so that a model that has been loaded needs no network."""
    if _on_disk(model, _ONNX) or _on_disk(model, _SAFETENSORS) or _folder(model):
        return _on_disk(model, _ONNX) or not _on_disk(model, _SAFETENSORS)
    from huggingface_hub import list_repo_files

    return _ONNX in list_repo_files(model, token=False)


def _on_disk(model: str, file_name: str) -> bool:
    folder = _folder(model) or _downloaded(model)
    return folder is not None and (folder / file_name).exists()


def _folder(model: str) -> Path | None:
    return folder if (folder := Path(model).expanduser()).is_absolute() else None


def _downloaded(model: str) -> Path | None:
    """Its folder in the Hub's cache. The library's own look-up loads 4 MB of code for downloads."""
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"
    revision = cache / "refs" / "main"
    return cache / "snapshots" / revision.read_text("ascii") if revision.is_file() else None


def _fetch(model: str, file_name: str) -> str:
    if folder := _folder(model):
        return str(folder / file_name)
    if (folder := _downloaded(model)) and (folder / file_name).exists():
        return str(folder / file_name)
    from huggingface_hub import hf_hub_download

    # The model is public, so the user's backup token stays out of the request.
    return hf_hub_download(model, file_name, token=False)
