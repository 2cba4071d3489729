"""Bringing models from elsewhere into fairseq, and handing them to transformers."""
