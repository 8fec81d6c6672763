"""Infrastructure with no linguistic content: files, hashing, JIT, worker pools, progress and model storage."""
