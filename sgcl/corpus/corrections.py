"""Tells from the settings alone where a step may give another result than it did in version 0.1.0.

Each function returns a sentence for each correction that may apply. If there is none, a stored result is still right.
"""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from sgcl.config.corpus import Corpus
from sgcl.config.data import DOWNLOAD, Data
from sgcl.config.file_names import format_suffix
from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.language_checks import script_depends_on_text, stated_script
from sgcl.corpus.tokenization.text_revisions import language_rules
from sgcl.languages import code_as_typed, is_chinese, lacks_word_breaks

_ARCHIVE_SUFFIXES = {".zip", ".tar", ".tgz", ".tbz2", ".txz"}
_UNSPACED_SCRIPTS = {"Hans", "Hant", "Hani", "Jpan", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}
_UNSPACED_SCRIPTS |= {"Yiii", "Lana", "Talu"}
# Version 0.1.0 did not know these codes of Burmese and Tibetan.
_ONCE_UNKNOWN = {"bur", "tib"}
# These may be valid codes of other languages, but people mean a side, Chinese or Japanese by them.
_MISUSED_CODES = {"src", "tgt", "trg", "ch", "chn", "tw", "zht", "zhs", "jap", "jp"}


def reading_corrections(corpus: Corpus, data: Data) -> list[str]:
    """For the `.pairs` file of a set that holds `corpus`."""
    names = corpus.file_names
    suffixes = {format_suffix(file) for name in names for file in _file_names(name, data)}
    # An archive or a pattern hides the name of the file that is read.
    is_hidden = any(suffix in _ARCHIVE_SUFFIXES or set(suffix) & set("*?[") for suffix in suffixes)
    may_be_xml = not corpus.format and (is_hidden or ".xml" in suffixes or any(name.endswith("*") for name in names))
    if corpus.file and (corpus.format == "tmx" or may_be_xml or (not corpus.format and ".tmx" in suffixes)):
        return ["In TMX, an inline code between two words, such as a line break, now leaves a space."]
    if corpus.source and may_be_xml:
        return ["WMT's XML from 2021 on is now read as XML, so `&amp;` becomes `&`."]
    return []


def cleaning_corrections(data: Data, text: Text, cleaning: Cleaning) -> list[str]:
    """For the cleaned corpus, apart from how it is tokenized."""
    corrections = []
    if cleaning.language:
        corrections.append("The language rule now keeps good text in a language that its model mistakes for another.")
    for language in dict.fromkeys((data.source, data.target)):
        if cleaning.min_script_share and script_depends_on_text(language):
            corrections.append(f"The script rule now accepts the script in which the corpus has '{language}'.")
        was_counted_right = text.tokenize and _was_known_as_unspaced(language)
        if not data.synthetic and not was_counted_right and _may_be_unspaced(language):
            corrections.append(f"If the text in '{language}' has no spaces, its length is now counted in characters.")
    return corrections


def scoring_corrections(data: Data, text: Text) -> list[str]:
    """For BLEU and TER in the target language: on validation and test sets, in recovery and in MERT."""
    if text.lowercase and language_rules(data.target).dotless_i:
        return [f"Scores in '{data.target}' now keep the dotted and the dotless i apart."]
    if data.synthetic or _was_known_as_unspaced(data.target) or not _may_be_unspaced(data.target):
        return []
    return [f"If the text in '{data.target}' has no spaces, BLEU and TER now count its characters."]


def _file_names(location: str, data: Data) -> list[str]:
    addresses = data.downloads.get(location.removeprefix(DOWNLOAD), []) if location.startswith(DOWNLOAD) else []
    return [PurePosixPath(urlsplit(address.url).path).name for address in addresses] or [location]


def _was_known_as_unspaced(language: str) -> bool:
    return is_chinese(language) or (lacks_word_breaks(language) and code_as_typed(language) not in _ONCE_UNKNOWN)


def _may_be_unspaced(language: str) -> bool:
    script = stated_script(language)
    return script is None or script in _UNSPACED_SCRIPTS or code_as_typed(language) in _MISUSED_CODES
