"""A translator's files: plain text, PO and XLIFF."""
