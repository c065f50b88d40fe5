# Snakemake reads this profile by itself.
cores: all
scheduler: greedy
# After a kill, the same command carries on. The workflow takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
