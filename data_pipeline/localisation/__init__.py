"""Translation memories, the files that localisers translate, and the markup in their text."""
