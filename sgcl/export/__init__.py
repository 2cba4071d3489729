"""Models and curricula as folders for use elsewhere."""
