"""From settings to jobs, their resources and their costs."""
