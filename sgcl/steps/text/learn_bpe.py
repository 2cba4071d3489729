"""Learn the BPE codes of both languages. Joint codes are written twice."""

from pathlib import Path

from sgcl.config.text import Bpe
from sgcl.corpus.subwords import learn_codes
from sgcl.corpus.vocabulary import count_tokens
from sgcl.runtime.atomic import write_lines


def main(corpus: Path, bpe: Bpe, threads: int, source_codes: Path, target_codes: Path) -> None:
    joint = bpe.vocabulary == "joint"
    source_counts, target_counts = count_tokens(corpus, joint, threads)
    codes = learn_codes(source_counts, bpe.merges)
    write_lines(source_codes, codes.splitlines())
    write_lines(target_codes, (codes if joint else learn_codes(target_counts, bpe.merges)).splitlines())
