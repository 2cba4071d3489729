"""What can be told of a model from elsewhere without torch, and so before any job."""
