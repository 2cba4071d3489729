"""Find the noise in a parallel corpus without labels. `auditing.audit` is the entry. See docs/guides/audit.md."""
