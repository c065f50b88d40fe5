# vocalsift run --profile slurm
# Add your site's account and partition here, or pass --default-resources slurm_account=... slurm_partition=...
executor: slurm
jobs: 100
latency-wait: 60
# squeue works with and without Slurm's accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
# A job that asks for more cores than a node has would wait for ever. Jobs can use up to 8.
max-threads: 2
