"""A CRS from GeoTIFF keys, in which LAS files before version 1.4 give theirs.

The keys are those of OGC GeoTIFF 1.1. Systems are put together as PROJJSON.
"""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import pyproj
from pyproj.crs import CoordinateOperation, Datum, Ellipsoid, PrimeMeridian
from pyproj.exceptions import CRSError

Keys = dict[int, Any]
Json = dict[str, Any]

_MODEL, _PROJECTED_MODEL, _GEOGRAPHIC_MODEL = 1024, 1, 2
_GEODETIC_CRS, _DATUM, _PRIME_MERIDIAN, _ANGULAR_UNIT, _ELLIPSOID = 2048, 2050, 2051, 2054, 2056
_SEMI_MAJOR_AXIS, _SEMI_MINOR_AXIS, _INVERSE_FLATTENING = 2057, 2058, 2059
_PROJECTED_CRS, _PROJECTION, _METHOD, _LINEAR_UNIT, _LINEAR_UNIT_SIZE = 3072, 3074, 3075, 3076, 3077
_VERTICAL_CRS, _VERTICAL_DATUM, _VERTICAL_UNIT = 4096, 4098, 4099
_IN_DOUBLES, _USER_DEFINED, _DEGREES = 34736, 32767, (9102, 9122)

# PROJ's definition of each method.
_METHODS = {
    1: "tmerc",
    3: "omerc +no_uoff",
    7: "merc",
    8: "lcc",
    9: "lcc",
    10: "laea",
    11: "aea",
    12: "aeqd",
    13: "eqdc",
    14: "stere",
    15: "stere",
    16: "sterea",
    17: "eqc",
    18: "cass",
    19: "gnom",
    21: "ortho",
    22: "poly",
    24: "sinu",
    26: "nzmg",
    28: "cea",
    9815: "omerc",
}
_LAMBERT_WITH_ONE_PARALLEL, _POLAR_STEREOGRAPHIC = 9, 15
# The keys that may hold each of PROJ's parameters. Writers mix up the kinds of origin.
_PARAMETERS = {
    "lat_1": (3078,),
    "lat_2": (3079,),
    "lon_0": (3095, 3080, 3084, 3088),
    "lat_0": (3081, 3085, 3089),
    "x_0": (3082, 3086, 3090),
    "y_0": (3083, 3087, 3091),
    "k_0": (3092, 3093),
    "alpha": (3094,),
    "gamma": (3096,),
}


def read_keys(directory: bytes, doubles: bytes) -> Keys:
    """The keys whose values are numbers."""
    numbers = struct.unpack_from(f"<{len(doubles) // 8}d", doubles)
    keys: Keys = {}
    for key, place, _, value in struct.iter_unpack("<4H", directory[8 : len(directory) // 8 * 8]):
        if place == 0:
            keys[key] = value
        elif place == _IN_DOUBLES and value < len(numbers):
            keys[key] = numbers[value]
    return keys


def is_geographic(keys: Keys) -> bool:
    return keys.get(_MODEL) == _GEOGRAPHIC_MODEL and not _is_projected(keys)


def metres_per_height(keys: Keys) -> float:
    unit = _linear_units().get(keys.get(_VERTICAL_UNIT, 0))
    return unit["conversion_factor"] if unit else 1.0


def crs_of(keys: Keys, wkt: str | None) -> str | None:
    """The WKT of what `keys` describe. If the file has a `wkt` too, they can only add heights."""
    horizontal = pyproj.CRS(wkt) if wkt else _horizontal(keys)
    if horizontal is None:
        return None
    if len(horizontal.axis_info) == 2 and (vertical := _vertical(keys, horizontal)):
        parts = [horizontal.to_json_dict(), vertical.to_json_dict()]
        name = f"{horizontal.name} + {vertical.name}"
        horizontal = _crs(type="CompoundCRS", name=name, components=parts) or horizontal
    return horizontal.to_wkt()


def _is_projected(keys: Keys) -> bool:
    # A custom projection also names its geographic base, which is not the CRS of the points.
    return keys.get(_MODEL) == _PROJECTED_MODEL or bool(keys.get(_PROJECTED_CRS))


def _horizontal(keys: Keys) -> pyproj.CRS | None:
    if not _is_projected(keys) and (geodetic := _geodetic(keys)):
        return geodetic
    unit = _linear_units().get(keys.get(_LINEAR_UNIT, 0))
    if not unit and keys.get(_LINEAR_UNIT_SIZE):
        unit = _unit("unknown", keys[_LINEAR_UNIT_SIZE])
    if named := _registered(pyproj.CRS.from_epsg, keys.get(_PROJECTED_CRS)):
        return _in_unit(named, unit) if named.is_projected else named
    plane = _axes("Cartesian", unit or "metre", Easting="east", Northing="north")
    base, conversion = _geodetic(keys), _conversion(keys, unit["conversion_factor"] if unit else 1)
    if base and conversion:
        parts = {"base_crs": base.to_json_dict(), "conversion": conversion.to_json_dict()}
        return _crs(type="ProjectedCRS", name="unknown", coordinate_system=plane, **parts)
    if unit and not is_geographic(keys):  # Where the points are is unknown, but their unit is not.
        datum = {"name": "Unknown engineering datum"}
        return _crs(type="EngineeringCRS", name="unknown", datum=datum, coordinate_system=plane)
    return None


def _geodetic(keys: Keys) -> pyproj.CRS | None:
    if named := _registered(pyproj.CRS.from_epsg, keys.get(_GEODETIC_CRS)):
        return named
    if known := _registered(Datum.from_epsg, keys.get(_DATUM)):
        datum = known.to_json_dict()
    elif ellipsoid := _ellipsoid(keys):
        datum = {"type": "GeodeticReferenceFrame", "name": "unknown", "ellipsoid": ellipsoid}
        if meridian := _registered(PrimeMeridian.from_epsg, keys.get(_PRIME_MERIDIAN)):
            datum["prime_meridian"] = meridian.to_json_dict()
    else:
        return None
    role = "datum_ensemble" if datum["type"] == "DatumEnsemble" else "datum"
    axes = _axes("ellipsoidal", "degree", Latitude="north", Longitude="east")
    return _crs(type="GeographicCRS", name="unknown", coordinate_system=axes, **{role: datum})


def _ellipsoid(keys: Keys) -> Json | None:
    if named := _registered(Ellipsoid.from_epsg, keys.get(_ELLIPSOID)):
        return named.to_json_dict()
    if not (major := keys.get(_SEMI_MAJOR_AXIS)):
        return None
    ellipsoid = {"name": "unknown", "semi_major_axis": major}
    if keys.get(_INVERSE_FLATTENING):
        return ellipsoid | {"inverse_flattening": keys[_INVERSE_FLATTENING]}
    return ellipsoid | {"semi_minor_axis": keys.get(_SEMI_MINOR_AXIS, major)}


def _conversion(keys: Keys, metres: float) -> CoordinateOperation | None:
    if named := _registered(CoordinateOperation.from_epsg, keys.get(_PROJECTION)):
        return named
    method = keys.get(_METHOD, 0)
    # Writers disagree on whether another angular unit applies to the parameters.
    if method not in _METHODS or keys.get(_ANGULAR_UNIT, _DEGREES[0]) not in _DEGREES:
        return None
    values = {
        name: keys[key] * (metres if name in ("x_0", "y_0") else 1)
        for name, candidates in _PARAMETERS.items()
        for key in reversed(candidates)
        if key in keys
    }
    name, latitude = _METHODS[method], values.get("lat_0", 0)
    if method == _LAMBERT_WITH_ONE_PARALLEL:
        values["lat_1"] = latitude
    elif method == _POLAR_STEREOGRAPHIC and abs(latitude) != 90:
        values |= {"lat_ts": latitude, "lat_0": 90 if latitude > 0 else -90}
    elif name.startswith("omerc"):
        values["lonc"] = values.pop("lon_0", 0)
    elif name in ("merc", "eqc", "cea") and "lat_1" in values:
        values["lat_ts"] = values.pop("lat_1")
    parameters = " ".join(f"+{parameter}={value}" for parameter, value in values.items())
    try:
        return pyproj.CRS(f"+proj={name} {parameters}").coordinate_operation
    except CRSError:
        return None


def _vertical(keys: Keys, horizontal: pyproj.CRS) -> pyproj.CRS | None:
    unit, code = _linear_units().get(keys.get(_VERTICAL_UNIT, 0)), keys.get(_VERTICAL_CRS)
    implied = horizontal.axis_info[0]
    metres = 1.0 if horizontal.is_geographic else implied.unit_conversion_factor
    if (named := _registered(pyproj.CRS.from_epsg, code)) and named.is_vertical:
        return _in_unit(named, unit)
    # GeoTIFF 1.0 listed the codes of datums, such as 5103 for NAVD88, as those of systems.
    known = _registered(Datum.from_epsg, keys.get(_VERTICAL_DATUM) or code)
    if known and known.to_json_dict()["type"] == "VerticalReferenceFrame":
        datum = known.to_json_dict()
    elif unit and not _is_close(unit, metres):
        datum = {"type": "VerticalReferenceFrame", "name": "unknown"}
    else:
        return None
    axes = _axes("vertical", unit or _unit("unknown", metres), Height="up")
    return _crs(type="VerticalCRS", name=datum["name"], datum=datum, coordinate_system=axes)


def _in_unit(crs: pyproj.CRS, unit: Json | None) -> pyproj.CRS:
    """A key for the unit overrides the code: surveys in feet often name a system in metres."""
    if not unit or _is_close(unit, crs.axis_info[0].unit_conversion_factor) or crs.is_compound:
        return crs
    changed = crs.to_json_dict()
    for part in (changed, changed["coordinate_system"]):
        part.pop("id", None)
    changed["name"] += f" ({unit['name']})"
    for axis in changed["coordinate_system"]["axis"]:
        axis["unit"] = unit
    return pyproj.CRS.from_json_dict(changed)


def _is_close(unit: Json, metres: float) -> bool:
    return abs(unit["conversion_factor"] / metres - 1) < 1e-9


def _registered(look_up: Callable[[int], Any], code: int | None) -> Any:
    """What an EPSG code names, or None."""
    try:
        return look_up(code) if code and code < _USER_DEFINED else None
    except CRSError:
        return None


def _crs(**definition: Any) -> pyproj.CRS | None:
    try:
        return pyproj.CRS.from_json_dict(definition)
    except CRSError:
        return None


def _axes(kind: str, unit: Json | str, **directions: str) -> Json:
    axes = [
        {"name": name, "abbreviation": "", "direction": direction, "unit": unit}
        for name, direction in directions.items()
    ]
    return {"subtype": kind, "axis": axes}


def _unit(name: str, metres: float) -> Json:
    return {"type": "LinearUnit", "name": name, "conversion_factor": metres}


@cache
def _linear_units() -> dict[int, Json]:
    units = pyproj.database.get_units_map("EPSG", "linear").values()
    return {int(unit.code): _unit(unit.name, unit.conv_factor) for unit in units}
