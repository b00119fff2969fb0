"""Recognising train, validation and test splits in names."""

import re

_SPELLINGS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def split_named(word: str) -> str | None:
    """The split that a whole folder name or table cell spells."""
    return _SPELLINGS.get(word.lower())


def standard_split(name: str | None) -> str | None:
    """A user's name for a split, respelled if it is one of the usual three."""
    return (split_named(name) or name) if name else None


def split_within(name: str) -> str | None:
    """The one split among the words of a file name, as in `ply_data_train0.h5`."""
    splits = set(filter(None, map(split_named, re.findall("[A-Za-z]+", name))))
    return splits.pop() if len(splits) == 1 else None
