"""Prints the reference's scores and sentence vectors for the JSON list of texts on standard input."""

import json
import sys

from sentence_transformers import SentenceTransformer
from transformers import pipeline

texts = json.load(sys.stdin)
classifier = pipeline("text-classification", "unitary/toxic-bert", top_k=None)
scores = [{each["label"]: each["score"] for each in labels} for labels in classifier(texts)]
vectors = {name: SentenceTransformer(name).encode(texts, normalize_embeddings=True).tolist() for name in sys.argv[1:]}
json.dump({"scores": scores, "vectors": vectors}, sys.stdout)
