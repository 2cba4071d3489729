"""`FOLDER CACHE BATCH`: translate standard input with transformers, as quickly as its ordinary options allow."""

import sys
from pathlib import Path

import torch

from sgcl.runtime.transformers_packages import make_importable

make_importable(Path(sys.argv[2]))

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer  # noqa: E402

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1], dtype="float16" if device == "cuda" else "float32").to(
    device
)
encoded, size = tokenizer(sys.stdin.read().splitlines(), truncation=True, max_length=500)["input_ids"], int(sys.argv[3])
order, found = sorted(range(len(encoded)), key=lambda number: len(encoded[number])), {}
for start in range(0, len(order), size):
    batch = order[start : start + size]
    inputs = tokenizer.pad({"input_ids": [encoded[number] for number in batch]}, return_tensors="pt").to(device)
    with torch.inference_mode():
        written = model.generate(**inputs, max_length=2 * inputs["input_ids"].shape[1] + 11)
    found.update(zip(batch, tokenizer.batch_decode(written, skip_special_tokens=True), strict=True))
print(*(found[number] for number in range(len(found))), sep="\n")
