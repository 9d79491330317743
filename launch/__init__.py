"""A sweep as jobs: on this machine, on Slurm, or through XManager."""
