"""The options that say how k-best lists are read, shared by `sgcl mert` and `sgcl rerank`."""

import html
import logging
import re
from argparse import Namespace
from pathlib import Path

from sgcl.cli.scoring.language_option import fault_of_language
from sgcl.config.text import Text
from sgcl.corpus.subwords.pieces import with_spaces_restored
from sgcl.corpus.subwords.segmentation import join_subwords
from sgcl.errors import UserError
from sgcl.mert import Lists
from sgcl.mert.kbest.fields import read_columns
from sgcl.mert.kbest.list_files import read_into
from sgcl.mert.kbest.packed_texts import PackedTexts
from sgcl.mert.kbest.weight_files import weighted_labels
from sgcl.wording import listed

log = logging.getLogger(__name__)
# What Moses' tokenizer escapes.
_ESCAPED = re.compile(r"&(?:amp|lt|gt|apos|quot|#124|#91|#93);")


def check_list_options(arguments: Namespace) -> None:
    if fault := fault_of_language(arguments.lang):
        raise UserError(f"{fault}. Leave it out for a language that has none.")


def lists_from(
    paths: list[Path], arguments: Namespace, sentence_counts: range | None, weights: Path | None
) -> tuple[Lists, int]:
    """The lists, and how many of their last columns may lack a weight in the file of `weights`."""
    lists = read_into(PackedTexts, paths, sentence_counts, arguments.encoding)
    own = len(lists.labels)
    if lists.omits_zeros and weights:
        added = {"wordcount0", *(assignment.partition("=")[0].lower() for assignment in arguments.feature)}
        if named := [label for label in weighted_labels(weights) if label.lower() not in added]:
            if absent := [label for label in named if label.lower() not in map(str.lower, lists.labels)]:
                log.warning(f"{weights}: no candidate in {paths[0]} has {listed(absent)}, which is taken to be 0")
            # A decoder can be given only the weights that its file names.
            others = [] if getattr(arguments, "decoder", None) else lists.labels
            lists.select_features(named + [label for label in others if label.lower() not in map(str.lower, named)])
            own = len(named)
    if arguments.remove_bpe == "sentencepiece":
        lists.rewrite(with_spaces_restored)
    elif arguments.remove_bpe:
        lists.rewrite(lambda text: " ".join(join_subwords(text)))
    if arguments.word_count:
        lists.add_feature("WordCount0", [len(text.split()) for text in lists.texts])
    for assignment in arguments.feature:
        if not (match := re.fullmatch(r"([A-Za-z]\w*)=(.+)", assignment)):
            raise UserError(f"--feature {assignment}: write NAME=FILE, with letters and digits in NAME")
        columns = read_columns([Path(match[2]).expanduser()], len(lists.texts), arguments.encoding)
        lists.add_feature(match[1], lists.in_row_order(columns))
    if arguments.detokenize:
        from sgcl.corpus.tokenization.tokenizer import detokenizer

        detokenize = detokenizer(arguments.lang, Text())
        lists.rewrite(lambda text: detokenize(_ESCAPED.sub(lambda found: html.unescape(found[0]), text).split()))
    return lists, len(lists.labels) - own
