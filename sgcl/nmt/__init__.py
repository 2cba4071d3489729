"""Training and decoding: the only code that imports fairseq, torch or ctranslate2."""
