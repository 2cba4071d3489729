# Runs jobs on a SLURM cluster. Copy this folder, fill in your site, and pass the copy as `--profile`.
# Nothing here changes a result or reruns a job.

default-resources:
  # An empty setting takes your site's default.
  slurm_account:
  # For jobs without a GPU. `sinfo -o "%P %l %G"` lists the partitions, with their time limits and GPUs.
  slurm_partition:
  slurm_qos:
  # For jobs with a GPU. By default the same as the three above.
  gpu_account:
  gpu_partition:
  gpu_qos:
  # Features that a node with GPUs must have, as for --constraint.
  gpu_constraint:
  # Such as a100 or a100-80gb. By default any.
  gpu_model:
  # `gpus` asks with --gpus=N. Write `gres` if your site wants --gres=gpu:N.
  gpu_request: gpus
  # No job asks for more, nor for more than its partition, QOS or account allows.
  # A longer training goes on in a new job.
  time_limit_minutes: 1440

executor: slurm
# The most jobs that are queued or running at once.
jobs: 50
# For the downloads and tiny steps that stay on the login node.
local-cores: 2
# Seconds to wait for a job's files to show on a network file system.
latency-wait: 60
# SLURM puts a preempted job back in the queue.
slurm-requeue: true
# One failed training leaves the others to finish.
keep-going: true
rerun-incomplete: true
scheduler: greedy
