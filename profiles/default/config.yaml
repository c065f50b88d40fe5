# Snakemake reads this profile by itself.
cores: all
scheduler: greedy
quiet: [host, reason]
# A result's name or receipt holds a digest of its settings, code and audio, so dates are all that is left to compare.
rerun-triggers: [mtime]
# After a kill, the same command carries on. The workflow takes a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
