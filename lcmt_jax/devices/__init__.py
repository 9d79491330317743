"""Running JAX on several devices and hosts, and keeping what it has traced."""
