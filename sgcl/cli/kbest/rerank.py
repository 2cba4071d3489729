"""`sgcl rerank`: the best candidate of each sentence."""

import sys
from argparse import Namespace

from sgcl.cli.kbest.list_options import check_list_options, lists_from
from sgcl.mert import read_weights, rerank


def main(arguments: Namespace) -> int:
    check_list_options(arguments)
    lists, optional = lists_from(arguments.nbest, arguments, None, arguments.weights)
    chosen = rerank(lists, read_weights(arguments.weights, lists.labels, optional if lists.omits_zeros else 0))
    sys.stdout.buffer.write("".join(f"{text}\n" for text in chosen).encode())
    return 0
