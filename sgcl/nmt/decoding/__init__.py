"""Translating and scoring with fairseq and CTranslate2."""
