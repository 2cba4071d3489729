"""Audit parallel text, train translation models on it, and translate with them."""

from importlib import import_module

# They are imported on first use, which keeps every command's start quick.
_PUBLIC = {"Translator": "translate.translator", "Translation": "translate.lines", "UserError": "errors"}
__all__ = [*_PUBLIC]


def __getattr__(name: str) -> type:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'sgcl' has no attribute '{name}'")
    return getattr(import_module(f"sgcl.{_PUBLIC[name]}"), name)
