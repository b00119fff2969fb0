"""Colours as the first release stored them: often from 0 to 255, whatever their dtype."""

from dataclasses import replace

import numpy as np

from pcpipe.colours import is_colour
from pcpipe.dataset.schema import CLOUDS, Rows, Schema, attribute_field
from pcpipe.dataset.stored import StoredDataset


def widened_bytes(dataset: StoredDataset) -> Schema:
    """The colour columns that hold 8-bit values in a dtype that now means another range."""
    if "fingerprint" in dataset.columns(CLOUDS):
        return ()
    colours = (a for a in dataset.manifest.attributes if is_colour(a.name, a.shape))
    brightest = {attribute: 0 for attribute in colours if attribute.dtype != "uint8"}
    for level in dataset.manifest.settings.levels:
        for rows in dataset.blocks(level):
            if not brightest:
                return ()
            arrays = dataset.rows(level, rows).arrays
            for attribute in list(brightest):
                values = arrays[attribute_field(level, attribute)]
                if np.array_equal(values, values.round().clip(0, np.uint8(255))):
                    brightest[attribute] = max(brightest[attribute], values.max())
                else:
                    del brightest[attribute]
    return tuple(attribute for attribute, value in brightest.items() if value > 1)


def with_bytes(schema: Schema, colours: Schema) -> Schema:
    return tuple(replace(each, dtype="uint8") if each in colours else each for each in schema)


def as_bytes(rows: Rows, colours: Schema) -> Rows:
    """The same values, with those of `colours` in uint8."""
    paths = (attribute_field(level, each) for level in rows.levels for each in colours)
    narrow = {path: rows.arrays[path].astype(np.uint8) for path in paths}
    return replace(rows, schema=with_bytes(rows.schema, colours), arrays=rows.arrays | narrow)
