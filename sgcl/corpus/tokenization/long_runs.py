"""Jieba's and Moses' time grows with the square of an unbroken run, so a long one is cut before they see it."""

import re

_OVERLONG_RUN = re.compile(r"\S{1000}(?=\S)")


def in_short_runs(text: str) -> str:
    return _OVERLONG_RUN.sub(r"\g<0> ", text) if len(text) > 1000 else text
