"""The checks and estimates that only `sgcl doctor` makes."""
