"""Prints each model's folder, and the reference's ids for each text of the JSON list on standard input."""

import json
import sys
from pathlib import Path

from huggingface_hub import snapshot_download
from transformers import AutoTokenizer, PreTrainedTokenizerFast

texts = json.load(sys.stdin)
results = {}
for name in sys.argv[1:]:
    folder = snapshot_download(name, allow_patterns=["*.json", "*.txt"])
    described = Path(folder, "tokenizer.json")
    # AutoTokenizer of transformers 5 puts a normalizer of its own in place of the one in DeBERTa's file.
    if described.exists():
        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(described))
    else:
        tokenizer = AutoTokenizer.from_pretrained(folder)
    results[name] = {"folder": folder, "ids": tokenizer(texts)["input_ids"]}
json.dump(results, sys.stdout)
