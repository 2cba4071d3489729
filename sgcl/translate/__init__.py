"""Translating with finished models."""
