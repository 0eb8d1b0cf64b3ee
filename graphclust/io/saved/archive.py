"""The file of `save` and `load`: a ZIP archive of ``result.json`` and NumPy arrays."""

import json
import zipfile
from typing import IO, Any

import numpy as np

import graphclust
from graphclust.analysis.inputs import last_step
from graphclust.io.saved.objects import Packer, Unpacker
from graphclust.model import Clustering
from graphclust.runtime.arrays import Array
from graphclust.runtime.files import FilePath, as_path, safe_writer

FORMAT, VERSION = "graphclust result", 1
MANIFEST = "result.json"


def save(result: Any, path: FilePath) -> None:
    """Store a whole result in one file, which later releases will also `load`.

    **The file holds the data**: the rows, their names and texts, and ``about``. `predict` needs
    them. To share clusters without the data, use `write_labels` or `write_graphml`.

    Parameters
    ----------
    result : Clustering or fitted estimator
    path : str or Path
        Any name will do; ``.gcl`` is the usual suffix. If saving fails, an old file stays whole.

    Raises
    ------
    TypeError
        If the result needs your own code, such as a function given as ``metric``.
    """
    if last_step(result) is not result:
        raise TypeError(
            "A Pipeline's other steps cannot be saved. Pass its last step, and apply the others "
            "to new rows yourself."
        )
    clustering = getattr(result, "clustering_", result)
    if not isinstance(clustering, Clustering):
        raise TypeError(
            f"save(result, path) takes a Clustering or a fitted estimator, got {result!r:.60}."
        )
    if clustering.graph.source is not None:
        clustering.graph.source.check_unchanged()
    packer = Packer(clustering)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "saved_by": graphclust.__version__,
        "result": packer.pack(clustering),
        "objects": packer.objects,
    }
    with safe_writer(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has a fixed date, so the same result always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, allow_nan=False))
        for number, array in enumerate(packer.arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def load(path: FilePath) -> Clustering:
    """Read a result that `save` stored. It can be edited, described and used to `predict`.

    Nothing in the file is run as code, and every part of it is checked against its checksum.

    Raises
    ------
    ValueError
        If the file is damaged, is of another kind, or needs a later release.
    """
    path = as_path(path)
    with path.open("rb") as file:
        try:
            return _read(file)
        except _OtherFormatError as error:
            raise ValueError(f"{path} {error}") from None
        except MemoryError:
            raise
        except Exception as error:  # damage can show anywhere, from the checksums to a constructor
            raise ValueError(
                f"{path} is damaged or cut short ({type(error).__name__}: {error}). Copy it "
                "again, or save the result again."
            ) from error


class _OtherFormatError(Exception):
    """The file may be whole, but this release does not read it."""


def _read(file: IO[bytes]) -> Clustering:
    other = _OtherFormatError(
        "is not a file from graphclust.save. Read GraphML with read_graphml, and data with "
        "read_table. Pickles are never loaded."
    )
    if not b"PK\x03\x04".startswith(file.read(4)):
        raise other
    with zipfile.ZipFile(file) as archive:
        if MANIFEST not in archive.namelist():
            raise other
        with _entry(archive, MANIFEST) as entry:
            manifest = json.load(entry)
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise other
        unpacker = Unpacker(lambda number: _array(archive, number))
        if manifest["version"] > VERSION or unpacker.lacks_types(manifest["objects"]):
            raise _OtherFormatError(
                f"was saved by graphclust {manifest['saved_by']}, and holds parts that "
                f"{graphclust.__version__} does not know. Upgrade graphclust."
            )
        result = unpacker.unpack_all(manifest["objects"], manifest["result"])
    if not isinstance(result, Clustering):
        raise TypeError("it holds no result")
    return result


def _entry(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:  # it could unpack to any size
        raise ValueError(f"{name} is compressed, which save never does")
    return archive.open(name)


def _array(archive: zipfile.ZipFile, number: int) -> Array:
    name = f"{number}.npy"
    with _entry(archive, name) as entry:
        try:
            array = np.lib.format.read_array(entry, allow_pickle=False)
        except MemoryError:  # a damaged shape can ask for any size, and then the checksum fails
            while entry.read(2**24):
                pass
            raise
        if entry.read(1):  # the checksum is only compared at the end
            raise ValueError(f"{name} is longer than its shape says")
    return array
