"""`THEIRS OURS CACHE OPTIONS`: what transformers makes of some pairs, and how far sgcl's logits lie from its own.

THEIRS is a folder for transformers, and OURS one of sgcl's weights. Tokens are matched by their text.
"""

import json
import re
import sys
from pathlib import Path

import torch

from sgcl.nmt.decoding.fairseq_engine import encoder_input, load_models
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.loading import import_transformers

import_transformers(Path(sys.argv[3]))

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer  # noqa: E402

options = json.loads(sys.argv[4])
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1], **options.get("tokenizer", {}))
theirs = AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1]).eval()
[ours] = load_models([Path(sys.argv[2], "best-1.pt")], Device(0, 1))
dictionary, known = ours.decoder.dictionary, getattr(tokenizer, "target_encoder", None) or tokenizer.get_vocab()
shared = [symbol for symbol in dictionary.symbols[2:] if symbol in known]
forced = {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(options["forced"])} if "forced" in options else {}
found = {"same_ids": [], "greedy": [], "gap": 0.0}
for source, target, source_pieces, target_pieces in options["pairs"]:
    batch = tokenizer([options.get("prefix", "") + source], text_target=[target], return_tensors="pt")
    source_pieces, target_pieces = source_pieces.split(), target_pieces.split()
    ids = [*tokenizer.convert_tokens_to_ids(source_pieces), tokenizer.eos_token_id]
    labels = [*(known[piece] for piece in target_pieces), tokenizer.eos_token_id]
    before = options.get("before", [0, 0])
    found["same_ids"].append(
        [batch["input_ids"][0, before[0] :].tolist(), batch["labels"][0, before[1] :].tolist()] == [ids, labels]
    )
    with torch.no_grad():
        expected = theirs(**batch).logits[0, before[1] :, [known[symbol] for symbol in shared]]
        previous = torch.tensor([[dictionary.eos(), *map(dictionary.index, target_pieces)]])
        logits = ours(**encoder_input(ours, [source_pieces]), prev_output_tokens=previous)[0][0]
    found["gap"] = max(found["gap"], float((logits[:, list(map(dictionary.index, shared))] - expected).abs().max()))
    # fairseq's rules: no padding, no empty translation, and its limit on the length.
    rules = {"bad_words_ids": [[tokenizer.pad_token_id]], "min_length": 2 + before[1], "forced_eos_token_id": None}
    limit = 2 * (len(source_pieces) + 1) + 10 + before[1]
    del batch["labels"]
    written = theirs.generate(**batch, num_beams=1, max_new_tokens=limit, **forced, **rules)
    # A tokenizer of M2M-100 that does not list its languages as special writes them out.
    text = tokenizer.decode(written[0], skip_special_tokens=True)
    assert not (text.startswith("__de__") and not forced)
    found["greedy"].append(" ".join(re.sub("__[a-z]+__", "", text).split()))
print(json.dumps(found))
