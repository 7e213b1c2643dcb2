"""Serves a Hugging Face classifier on /predict and an embedding model on /v1/embeddings.

It speaks enough of text-embeddings-inference for guardrail, and is for trying policies out:
it has no authentication and runs one request at a time.
"""

import argparse
import json
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

MAX_BATCH = 32
MAX_BODY_BYTES = 2 << 20

Route = Callable[[dict[str, Any]], object]


class RequestError(Exception):
    """A fault of the request, with the status that reports it."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Model:
    """A tokenizer and its network."""

    def __init__(self, name: str, loader: Any) -> None:
        self.name = name
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.network = loader.from_pretrained(name).eval()
        self.max_tokens = min(self.tokenizer.model_max_length, self.network.config.max_position_embeddings)
        self.lock = threading.Lock()

    def run(self, texts: list[Any]) -> list[Any]:
        """Runs each text alone, which on a CPU is faster than padding them into a batch."""
        if not texts or not all(isinstance(text, str) and text for text in texts):
            raise RequestError(HTTPStatus.BAD_REQUEST, "each input must be a string that is not empty")
        if len(texts) > MAX_BATCH:
            raise RequestError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"a batch may have {MAX_BATCH} inputs")
        with self.lock, torch.inference_mode():
            encoded = [self.tokenizer(text, return_tensors="pt", verbose=False) for text in texts]
            # Truncating would leave the end of a text unread.
            if any(e["input_ids"].shape[1] > self.max_tokens for e in encoded):
                raise RequestError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"an input may have {self.max_tokens} tokens")
            return [self.network(**e) for e in encoded]


def predict(model: Model, request: dict[str, Any]) -> object:
    """Answers {"inputs": "text"} or {"inputs": [["a"], ["b"]]} with labels, best first."""
    inputs = request.get("inputs")
    raw = request.get("raw_scores") is True
    if isinstance(inputs, list) and all(isinstance(item, list) and len(item) == 1 for item in inputs):
        return [labels(model, output.logits[0], raw) for output in model.run([item[0] for item in inputs])]
    return labels(model, model.run([inputs])[0].logits[0], raw)


def labels(model: Model, logits: torch.Tensor, raw: bool) -> list[dict[str, object]]:
    config = model.network.config
    independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
    scores = logits.sigmoid() if independent else logits.softmax(dim=0)
    ranked = sorted(enumerate((logits if raw else scores).tolist()), key=lambda item: -item[1])
    return [{"label": config.id2label[i], "score": score} for i, score in ranked]


def embed(model: Model, request: dict[str, Any]) -> object:
    """Answers {"input": "text" or a list} with the mean of each text's token vectors."""
    inputs = request.get("input")
    outputs = model.run(inputs if isinstance(inputs, list) else [inputs])
    vectors = [torch.nn.functional.normalize(output.last_hidden_state[0].mean(dim=0), dim=0) for output in outputs]
    data = [{"object": "embedding", "index": i, "embedding": vector.tolist()} for i, vector in enumerate(vectors)]
    return {"object": "list", "model": model.name, "data": data}


def handler(routes: dict[str, Route]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        # The headers and the body are two writes, and the second would wait 40 ms for an acknowledgement.
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            try:
                request = self.read_request()
                if self.path not in routes:
                    raise RequestError(HTTPStatus.NOT_FOUND, f"this server has {' and '.join(routes)}")
                self.reply(HTTPStatus.OK, routes[self.path](request))
            except RequestError as error:
                self.close_connection = True
                self.reply(error.status, {"error": str(error), "error_type": "Validation"})

        def read_request(self) -> dict[str, Any]:
            length = self.headers.get("Content-Length", "")
            if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
                raise RequestError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Content-Length may be {MAX_BODY_BYTES}")
            try:
                request = json.loads(self.rfile.read(int(length)))
            except ValueError:
                request = None
            if not isinstance(request, dict):
                raise RequestError(HTTPStatus.BAD_REQUEST, "the body must be a JSON object")
            return request

        def reply(self, status: HTTPStatus, value: object) -> None:
            body = json.dumps(value).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            if self.close_connection:
                self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(body)

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            pass

    return Handler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classifier", default="unitary/toxic-bert", help="a model's name or folder")
    parser.add_argument("--embedding", default="sentence-transformers/all-MiniLM-L6-v2", help="a model's name or folder")
    parser.add_argument("--port", type=int, default=8091)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    classifier = Model(args.classifier, AutoModelForSequenceClassification)
    embedding = Model(args.embedding, AutoModel)
    routes: dict[str, Route] = {
        "/predict": lambda request: predict(classifier, request),
        "/v1/embeddings": lambda request: embed(embedding, request),
    }
    with ThreadingHTTPServer(("127.0.0.1", args.port), handler(routes)) as server:
        names = ", ".join(classifier.network.config.id2label.values())
        print(f"listening on http://127.0.0.1:{server.server_port}; labels: {names}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
