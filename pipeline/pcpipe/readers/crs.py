"""Coordinate reference systems, from what LAS and E57 files say about theirs."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from pcpipe.cloud import Georeference

# GeoTIFF keys, and their values.
_MODEL, _GEOGRAPHIC_CRS, _PROJECTED_CRS = 1024, 2048, 3072
_VERTICAL_CRS, _VERTICAL_UNIT = 4096, 4099
_PROJECTED_MODEL, _GEOGRAPHIC_MODEL = 1, 2
_METRES_PER_UNIT = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}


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


def las_georeference(header: Any, records: list[Any]) -> Georeference:
    """Read a LAS file's projection records, preferring WKT to GeoTIFF keys."""
    keys = {
        key.id: key.value_offset
        for record in records
        for key in getattr(record, "geo_keys", ())
        if key.tiff_tag_location == 0
    }
    described = (describe_crs(record.string) for record in records if hasattr(record, "string"))
    place = next(filter(None, described), None) or _from_geotiff(keys)
    (west, south, _), (east, north, _) = header.mins, header.maxs
    fits_degrees = max(-west, east) <= 360 and max(-south, north) <= 90
    return replace(
        place,
        geographic=bool(place.geographic and fits_degrees),
        z_metres=_METRES_PER_UNIT.get(keys.get(_VERTICAL_UNIT, 0), place.z_metres),
        scale=tuple(header.scales.tolist()),
        offset=tuple(header.offsets.tolist()),
    )


def _from_geotiff(keys: dict[int, int]) -> Georeference:
    # A custom projection also names its geographic base, which is not the CRS of the points.
    is_projected = keys.get(_MODEL) == _PROJECTED_MODEL or bool(keys.get(_PROJECTED_CRS))
    unnamed = Georeference(geographic=keys.get(_MODEL) == _GEOGRAPHIC_MODEL and not is_projected)
    if not (code := keys.get(_PROJECTED_CRS if is_projected else _GEOGRAPHIC_CRS)):
        return unnamed
    height = keys.get(_VERTICAL_CRS)
    compound = describe_crs(f"EPSG:{code}+{height}") if height else None
    return compound or describe_crs(f"EPSG:{code}") or unnamed
