GROUP = "points.zarr"  # OLD
