# Needs `snakemake-executor-plugin-slurm` and a file system that all nodes share.
executor: slurm
jobs: 200
scheduler: greedy
rerun-incomplete: true
latency-wait: 60
slurm-status-command: squeue # works with or without accounting
default-resources:
  runtime: 60 # minutes; add slurm_account and slurm_partition here if your cluster needs them
