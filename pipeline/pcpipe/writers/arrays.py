"""NumPy's .npy and .npz, as bytes."""

import io
import zipfile

import numpy as np


def npy_bytes(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def npz_bytes(arrays: dict[str, np.ndarray]) -> bytes:
    """Unlike `np.savez`, this takes any key, and stamps no time on the members."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for key, array in arrays.items():
            archive.writestr(zipfile.ZipInfo(f"{key}.npy"), npy_bytes(array), zipfile.ZIP_DEFLATED)
    return stream.getvalue()
