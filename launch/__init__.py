"""Launchers that run a sweep's jobs on this machine, on Slurm or through XManager."""
