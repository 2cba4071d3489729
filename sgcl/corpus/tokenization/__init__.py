"""Raw text to words, and back."""
