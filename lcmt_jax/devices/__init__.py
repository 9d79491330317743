"""Running JAX on several devices and hosts, and caching traced programs on disk."""
