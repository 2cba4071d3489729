"""`FOLDER CACHE SOURCE...`: prints, as JSON, what transformers makes of each source with the folder's own search."""

import json
import sys
from pathlib import Path

from sgcl.nmt.pretrained.loading import import_transformers

import_transformers(Path(sys.argv[2]))

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer  # noqa: E402

tokenizer, model = (kind.from_pretrained(sys.argv[1]) for kind in (AutoTokenizer, AutoModelForSeq2SeqLM))
found = []
for source in sys.argv[3:]:
    inputs = tokenizer([source], return_tensors="pt")
    # sgcl's limit on the length.
    written = model.generate(**inputs, max_new_tokens=2 * inputs["input_ids"].shape[1] + 10)
    found.append(" ".join(tokenizer.decode(written[0], skip_special_tokens=True).split()))
print(json.dumps(found))
