"""What `sgcl run` shows: before a run, during it, and at its end."""
