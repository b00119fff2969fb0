"""Distilling: plan shards, process each one on its own, then publish them as a dataset."""
