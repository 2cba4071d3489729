"""`--lang` chooses tokenizers by code, so a language's name or a typo would silently get the default ones."""

from sgcl.languages import primary_code


def fault_of_language(language: str) -> str | None:
    if language == "en":
        return None
    import langcodes  # It takes a while to load.

    code = primary_code(language)
    if code.isalpha() and langcodes.tag_is_valid(code):
        return None
    return f"--lang {language}: this is no language code, such as de, zh or deu_Latn"
