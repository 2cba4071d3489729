"""The settings that tell one system from another."""
