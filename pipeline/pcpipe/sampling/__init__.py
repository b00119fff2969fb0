"""Running a sampler on points as users hold them. Only `tensors` imports torch."""

from pcpipe.sampling.arrays import as_batch, sample_array

__all__ = ["as_batch", "sample_array"]
