"""Answers the tests' requests, one JSON object to a line, with transformers and ONNX Runtime."""

import json
import sys
import tempfile
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import onnxruntime
import torch
import transformers
from huggingface_hub import snapshot_download


@lru_cache(maxsize=1)
def load(folder: str) -> Any:
    name = transformers.AutoConfig.from_pretrained(folder).architectures[0]
    kind = getattr(transformers, name) if name.endswith("Classification") else transformers.AutoModel
    return kind.from_pretrained(folder, dtype=torch.float32).eval()


def download(name: str) -> str:
    return str(snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model", "model.safetensors"]))


def tokenize(folder: str, texts: list[str]) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer(texts, truncation=True, max_length=512)["input_ids"]


def run(folder: str, ids: list[int]) -> dict[str, list[float]]:
    model = load(folder)
    tokens = torch.tensor([ids])
    result = {"hidden": model.base_model(tokens).last_hidden_state.flatten().tolist()}
    if model is not model.base_model:
        result["logits"] = model(tokens).logits.flatten().tolist()
    return result


class FirstOutput(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        return self.model(input_ids=ids)[0]


@lru_cache(maxsize=1)
def session(folder: str) -> Any:
    """Exports the model, and opens it on one thread with all of ONNX Runtime's graph optimisations."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    with tempfile.TemporaryDirectory() as scratch:
        path = str(Path(scratch) / "model.onnx")
        example = (torch.ones(1, 16, dtype=torch.int64),)
        model = FirstOutput(load(folder)).eval()
        torch.onnx.export(model, example, path, input_names=["ids"], dynamic_axes={"ids": {1: "tokens"}}, dynamo=False)
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def time_onnx(folder: str, ids: list[int]) -> int:
    """Returns the CPU nanoseconds of one run, after one that warms the cache."""
    model = session(folder)
    inputs = {"ids": torch.tensor([ids]).numpy()}
    model.run(None, inputs)
    start = time.process_time_ns()
    model.run(None, inputs)
    return time.process_time_ns() - start


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    calls: dict[str, Any] = {"download": download, "tokenize": tokenize, "run": run, "time_onnx": time_onnx}
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(calls[request["call"]](*request["arguments"])), file=answers, flush=True)


if __name__ == "__main__":
    main()
