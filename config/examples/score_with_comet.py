#!/usr/bin/env python3
"""COMET (Rei et al. 2022) for `evaluation.own_metrics`.

Of several references, such a program gets the first. It runs in the results folder, and an edit to it scores again.

COMET is best kept in an environment of its own. Put that environment's Python into the first line. COMET imports
`pkg_resources`, which setuptools 82 has removed, so install it with: pip install unbabel-comet "setuptools<82"
"""

import sys
from contextlib import redirect_stdout

MODEL = "Unbabel/wmt22-comet-da"


def main() -> None:
    lines = (line.decode().rstrip("\n").split("\t") for line in sys.stdin.buffer)
    samples = [{"src": source, "mt": translation, "ref": reference} for source, translation, reference in lines]
    # Standard output is for the scores alone.
    with redirect_stdout(sys.stderr):
        import torch
        from comet import download_model, load_from_checkpoint

        model = load_from_checkpoint(download_model(MODEL))
        scores = model.predict(samples, batch_size=32, gpus=int(torch.cuda.is_available()), progress_bar=False).scores
    sys.stdout.writelines(f"{100 * score:.4f}\n" for score in scores)


if __name__ == "__main__":
    main()
