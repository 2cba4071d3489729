"""From experiment files to checked settings."""
