# wmt14-en-de for GPUs of 40 GB or more, which batches of 4,096 tokens would leave waiting for the host.
extends: wmt14-en-de
training: {batch_tokens: 16000}
