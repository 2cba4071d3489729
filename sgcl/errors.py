"""The one kind of error that users see without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user can put right. The message names the file or key, and the fix."""


def one_line(error: BaseException, characters: int = 300) -> str:
    """The start of a library's message, to be quoted in one of ours."""
    return " ".join(str(error).split())[:characters]


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message: the nearest choice, or else all of them."""
    choices = list(choices)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f" Did you mean '{by_lower_case[nearest[0]]}'?"
    return f" Choose from: {', '.join(choices)}." if choices else ""
