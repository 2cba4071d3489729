"""`FOLDER CACHE SENTENCE...`: a small encoder that is built as LaBSE is, and the vectors that torch gives with it."""

import json
import string
import sys
from pathlib import Path

import numpy as np
import torch

from sgcl.nmt.pretrained.loading import import_transformers

import_transformers(Path(sys.argv[2]))

import transformers  # noqa: E402
from safetensors.torch import save_file  # noqa: E402

torch.manual_seed(1)
folder, letters = Path(sys.argv[1]), string.ascii_lowercase
symbols = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
tokenizer = transformers.BertTokenizer(vocab={symbol: number for number, symbol in enumerate(symbols)})
shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
model = transformers.BertModel(transformers.BertConfig(vocab_size=len(symbols), initializer_range=0.2, **shape)).eval()
dense = torch.nn.Linear(32, 16)
for part in (tokenizer, model):
    part.save_pretrained(folder)
modules = {
    "1_Pooling": {"pooling_mode_cls_token": True},
    "2_Dense": {"activation_function": "torch.nn.modules.activation.Tanh"},
}
for name, config in modules.items():
    (folder / name).mkdir()
    (folder / name / "config.json").write_text(json.dumps(config))
save_file({f"linear.{name}": value for name, value in dense.state_dict().items()}, folder / "2_Dense/model.safetensors")
listed = [{"path": name, "type": f"sentence_transformers.models.{name[2:]}"} for name in modules]
(folder / "modules.json").write_text(json.dumps(listed))
with torch.no_grad():
    states = [model(**tokenizer(sentence, return_tensors="pt")).last_hidden_state[0] for sentence in sys.argv[3:]]
    first = torch.stack([dense(own[0]).tanh() for own in states])
    np.savez(folder.with_name("wanted.npz"), first=first, mean=torch.stack([own.mean(dim=0) for own in states]))
