"""What any step or command needs of the machine: files, locks, logs, processes, GPUs and the model environment."""
