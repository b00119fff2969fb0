"""Coordinate reference systems, from what LAS and E57 files say about theirs."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from pcpipe.cloud import Georeference

if TYPE_CHECKING:
    from pcpipe.las.header import Header

_LIBLAS_WKT = (b"liblas", 2112)
_GEOTIFF_KEYS, _GEOTIFF_DOUBLES = 34735, 34736


def describe_crs(definition: str) -> Georeference | None:
    """Interpret WKT or an EPSG code. Files hold all sorts of placeholders, which give None."""
    if not definition.strip("'\" \0"):
        return None
    import pyproj

    with suppress(pyproj.exceptions.CRSError):
        crs = pyproj.CRS(definition)
        heights = [axis.unit_conversion_factor for axis in crs.axis_info if axis.direction == "up"]
        return Georeference(crs.to_wkt(), crs.is_geographic, heights[0] if heights else 1.0)
    return None


def las_georeference(header: "Header") -> Georeference:
    """Describe a LAS file's CRS and grid, and keep its header for exports."""
    from pcpipe.las.header import PROJECTION, WKT

    place = _from_records(
        (header.find(WKT) or b"", header.find(_LIBLAS_WKT) or b""),
        header.find((PROJECTION, _GEOTIFF_KEYS)) or b"",
        header.find((PROJECTION, _GEOTIFF_DOUBLES)) or b"",
    )
    east, west, north, south, _, _ = header.block.bounds
    fits_degrees = max(-west, east) <= 360 and max(-south, north) <= 90
    return replace(
        place,
        geographic=place.geographic and fits_degrees,
        scale=tuple(header.block.scale),
        offset=tuple(header.block.offset),
        header=header.to_bytes(),
    )


@lru_cache  # The files of a survey share their records.
def _from_records(wkts: tuple[bytes, ...], directory: bytes, doubles: bytes) -> Georeference:
    """WKT is preferred to GeoTIFF keys, which may still add the heights that it leaves out."""
    texts = (wkt.partition(b"\0")[0].decode(errors="replace") for wkt in wkts)
    place = next(filter(None, map(describe_crs, texts)), None)
    if not directory:
        return place or Georeference()
    from pcpipe.readers import geotiff

    keys = geotiff.read_keys(directory, doubles)
    if crs := geotiff.crs_of(keys, place.crs if place else None):
        return describe_crs(crs) or Georeference()
    return Georeference(None, geotiff.is_geographic(keys), geotiff.metres_per_height(keys))
