# wmt17-zh-en for GPUs of 40 GB or more, which batches of 4,096 tokens would leave waiting for the host.
extends: wmt17-zh-en
training: {batch_tokens: 16000}
