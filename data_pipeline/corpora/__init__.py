"""Sources of parallel text: local files, translation memories, downloads and the demo corpus."""
