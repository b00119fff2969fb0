"""The guided sampler: a search for the points that keep task networks' outputs as they were."""
