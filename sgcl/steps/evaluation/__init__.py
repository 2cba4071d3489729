"""Translating the test sets, the tables of results, and the report."""
