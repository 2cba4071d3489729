"""The training loop over fairseq's `Trainer`."""
