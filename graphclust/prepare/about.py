"""Reading what the user passes as ``about``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphclust.model import About, Clustering
from graphclust.model.immutable import read_only_matrix
from graphclust.model.members import order_by_name
from graphclust.prepare.baskets import as_baskets
from graphclust.prepare.originals import as_objects, by_name, read_column
from graphclust.prepare.tables import as_table
from graphclust.runtime.arrays import Array

EXPECTED = "texts, a DataFrame, an AnnData, a matrix or images, with one entry for each row"


def about_rows(result: Clustering, given: Any) -> About:
    """Read ``given``, and put it in the order of the result's rows: by name, else by position."""
    about, n_rows = as_about(given), len(result.labels)
    _check_count(about.n_rows, n_rows)
    names = about.row_names
    if names is None and hasattr(given, "iloc"):
        names = np.arange(n_rows)  # pandas' default index
    order = order_by_name(names, result.graph.row_index)
    return about if order is None else about.subset(order)


def check_length(about: Any, X: Any) -> None:
    """Refuse an ``about`` that plainly does not fit ``X``, before time is spent on clustering."""
    lengths = [
        len(v) if isinstance(v, list) else [*getattr(v, "shape", ()), 0][0] for v in (about, X)
    ]
    if all(isinstance(length, int) and length for length in lengths):
        _check_count(*lengths)


def _check_count(count: int, n_rows: int) -> None:
    if count != n_rows:
        raise ValueError(f"about needs one entry per row ({n_rows:,}), got {count:,}.")


def as_about(given: Any) -> About:
    """Copy texts, a frame, an AnnData, a matrix, baskets or images. A memory map stays on disk."""
    import pandas as pd

    if isinstance(given, About):
        return given
    if hasattr(given, "obs") and hasattr(given, "var_names"):
        return _of_anndata(given)
    if hasattr(given, "to_pandas"):  # Polars and Arrow
        given = given.to_pandas()
    if isinstance(given, Mapping | pd.DataFrame):
        return _of_frame(pd.DataFrame(given))
    if sparse.issparse(given) or len(getattr(given, "shape", ())) == 2:
        return _of_matrix(given)
    if len(getattr(given, "shape", ())) > 2:
        return About(len(given), images=_checked_images(_kept(given), n_leading=1))
    if isinstance(given, str | bytes | set) or not hasattr(given, "__len__") or not len(given):
        raise TypeError(f"about must be {EXPECTED}, got {given!r:.60}.")
    column = given if isinstance(given, pd.Series) else pd.Series(list(given))
    return replace(_of_column(column), row_names=_names_of(column.index))


def _of_column(column: Any) -> About:
    import pandas as pd

    known = column.dropna()
    first = known.iloc[0] if len(known) else None
    is_text = np.array([isinstance(value, str) for value in known])
    if column.dtype != "category" and 2 * is_text.sum() > len(known):  # a title may be a number
        texts = ("" if value is None else str(value) for value in as_objects(column))
        return About(len(column), texts=np.fromiter(texts, object, len(column)))
    if hasattr(first, "getbands") or len(getattr(first, "shape", ())) > 1:
        return About(len(column), images=_images(column))
    if isinstance(first, list | tuple | set | frozenset | np.ndarray):
        if isinstance(first, set | frozenset) or any(isinstance(item, str) for item in first):
            baskets = as_baskets(column.tolist())
            return About(len(column), matrix=baskets.data, column_names=baskets.column_names)
        return as_about(np.array(column.tolist()))
    if isinstance(first, Mapping):
        return _of_frame(pd.DataFrame(column.tolist()))
    return _of_frame(column.to_frame("value" if column.name is None else column.name))


def _of_frame(frame: Any) -> About:
    columns = []
    for name, column in frame.items():
        try:
            columns.append(read_column(column, name))
        except ValueError:  # such as lists of tags: they cannot be compared, but they can be shown
            columns.append(as_objects(column.map(str, na_action="ignore")))
    return About(
        len(frame), table=by_name(frame.columns, columns), row_names=_names_of(frame.index)
    )


def _of_matrix(given: Any) -> About:
    import pandas as pd

    values, row_names, column_names, *_ = as_table(given)
    if not sparse.issparse(values) and values.dtype.kind not in "biuf":
        return _of_frame(pd.DataFrame(values).infer_objects())
    if sparse.issparse(values):
        matrix = read_only_matrix(sparse.csr_array(values, copy=True))
    else:
        matrix = _kept(given if isinstance(given, np.memmap) else values)
    return About(matrix.shape[0], matrix=matrix, column_names=column_names, row_names=row_names)


def _of_anndata(adata: Any) -> About:
    """Take the genes from ``raw`` if it is there, as scanpy's marker tests do."""
    genes = adata if adata.raw is None else adata.raw
    maps = [np.array(adata.obsm[key])[:, :2] for key in ("X_umap", "X_tsne") if key in adata.obsm]
    about = replace(_of_frame(adata.obs), coordinates=maps[0] if maps else None)
    if genes.X is None:
        return about
    return replace(
        about, matrix=_of_matrix(genes.X).matrix, column_names=_names_of(genes.var_names)
    )


def _images(column: Any) -> Array:
    """Take arrays or Pillow's images, of which those with a palette or in CMYK become RGB."""
    is_plain = lambda image: getattr(image, "mode", "L") in ("L", "RGB", "RGBA")  # noqa: E731
    arrays = [np.array(image if is_plain(image) else image.convert("RGB")) for image in column]
    arrays = [_checked_images(array, n_leading=0) for array in arrays]
    if len({array.shape for array in arrays}) == 1:
        return np.stack(arrays)
    return np.fromiter(arrays, object, len(arrays))


def _checked_images(pixels: Array, n_leading: int) -> Array:
    """Put the color channels last, and drop a lone one."""
    shape, channels = pixels.shape[n_leading:], (1, 3, 4)
    if len(shape) == 3 and shape[2] not in channels and shape[0] in channels:
        return _checked_images(np.moveaxis(pixels, n_leading, -1), n_leading)
    if pixels.dtype.kind not in "biuf" or len(shape) < 2 or shape[2:] not in [(), (1,), (3,), (4,)]:
        raise ValueError(
            "An image in about must be numbers of shape (height, width), with or without 1, 3 or 4 "
            f"color channels; got shape {shape} and dtype {pixels.dtype}."
        )
    return pixels[..., 0] if shape[2:] == (1,) else pixels


def _kept(values: Any) -> Array:
    return values if isinstance(values, np.memmap) else np.asarray(values).copy()


def _names_of(index: Any) -> Array | None:
    import pandas as pd

    return as_table(pd.DataFrame({"any": 0}, index=index)).row_names
