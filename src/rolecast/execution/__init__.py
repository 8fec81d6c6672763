"""Cached, resumable steps over shards: cache keys, shard files, locks and worker pools. It has no linguistics."""
