"""Running the jobs on a SLURM cluster."""
