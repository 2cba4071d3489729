"""Time and memory of learning BPE on the word counts that `scale.py`'s corpus would have at full size.

    python benchmarks/bpe_memory.py [--pairs 20000000]

Its memory follows the vocabulary, which grows more slowly than the corpus, so a linear projection overstates it.
"""

import argparse
import resource
import time
from collections import Counter

import numpy as np
from scale import OFFSETS, PROJECTED_PAIRS, draw_lengths, draw_ranks, word

from sgcl.corpus.subwords.subword_nmt_model import learn_codes

PAIRS_AT_ONCE = 200_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=PROJECTED_PAIRS)
    chance, words = np.random.default_rng(1), Counter[str]()
    for _ in range(parser.parse_args().pairs // PAIRS_AT_ONCE):
        tokens = draw_lengths(chance, PAIRS_AT_ONCE).sum()
        for offset in OFFSETS.values():
            ranks, counts = np.unique(draw_ranks(chance, tokens, offset), return_counts=True)
            words.update(dict(zip(map(word, ranks.tolist()), counts.tolist(), strict=True)))
    started = time.monotonic()
    learn_codes(words, 32_000)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"{len(words):,} distinct words, {time.monotonic() - started:.0f} s, {megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
