"""The files that the command writes. Their endings say what they hold."""

from collections.abc import Sequence
from pathlib import Path

import graphclust as gcl
from graphclust.io.labels import LABEL_ENDINGS
from graphclust.io.streams import as_path, check_writable, unpacked_name
from graphclust.model import Clustering

GRAPHML, PAGE, MODEL = ".graphml", ".html", ".gcl"


def check_outputs(paths: Sequence[Path], source: Path, model: Path | None, *, layout: bool) -> None:
    """Refuse, before the work starts, what could not be written or would replace the input."""
    for path in map(as_path, paths):
        is_known = _ending(path) in (*LABEL_ENDINGS, GRAPHML) or path.suffix.lower() == PAGE
        if not (is_known or _is_model(path)):
            raise ValueError(
                f"The name {path} must end in one of {', '.join(LABEL_ENDINGS)} for labels, in "
                f"{GRAPHML} for the graph, in {PAGE} for the interactive view, or in {MODEL} for "
                "a model."
            )
        if model and _ending(path) not in LABEL_ENDINGS:
            raise ValueError(f"With --model, only labels can be written, and not {path}.")
        inputs = [*_files_of(source), *([as_path(model)] if model else [])] if path.exists() else []
        if any(map(path.samefile, inputs)):
            raise ValueError(f"The output {path} is the input. Give it another name.")
        check_writable(path)
    if layout and GRAPHML not in map(_ending, paths):
        raise ValueError(f"--layout needs an output whose name ends in {GRAPHML}.")


def write_output(result: Clustering, path: Path, *, layout: bool) -> None:
    if _is_model(path):
        gcl.save(result, path)
    elif _ending(path) == GRAPHML:
        gcl.write_graphml(result, path, layout=layout)
    elif _ending(path) == PAGE:
        gcl.explore(result).save(as_path(path))
    else:
        gcl.write_labels(result, path)


def _is_model(path: Path) -> bool:
    return path.suffix.lower() in (MODEL, ".model") or path.name == "model"


def _ending(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


def _files_of(source: Path) -> list[Path]:
    from graphclust.io.texts import text_files

    return text_files(source) if source.is_dir() else [source]
