"""The command's one job: read, cluster, write, report."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import graphclust as gcl
from graphclust.cli.inputs import Input, Use, read_input
from graphclust.cli.labeling import labeled, read_new_rows
from graphclust.cli.outputs import check_outputs, write_output
from graphclust.cli.terminal import show
from graphclust.io.streams import as_path
from graphclust.model import Clustering
from graphclust.model.views import SHOWN_ROWS, counted


def run(options: Namespace) -> None:
    source = as_path(options.file)
    source.stat()  # a missing file is the first thing to report
    check_outputs(options.output, source, options.model, layout=options.layout)
    with gcl.configure(n_jobs=options.n_jobs, memory_limit=options.memory_limit):
        result = _labeled(source, options) if options.model else _clustered(source, options)
        for path in options.output:  # before the summary, which a pipe may cut short
            write_output(result, path, layout=options.layout)
        show(_summary(result))
        for path in options.output:
            show(f"Wrote {path}")


def _clustered(source: Path, options: Namespace) -> Clustering:
    named = {"n_clusters": options.n_clusters, "metric": options.metric}
    given = {name: value for name, value in named.items() if value is not None} | dict(options.set)
    use = Use(options.method, given.get("metric"), has_weighting="weighting" in given)
    read = read_input(source, options.format, options.reading, use)
    name = options.method or read.method
    show("\n".join([f"Read {source} as {read.content}", *read.report]))
    if name == "GraphClustering" and not options.set:  # an estimator would import scikit-learn
        given = read.options | given
        show(f"Method: {name}({', '.join(f'{key}={value!r}' for key, value in given.items())})")
        result: Clustering = gcl.cluster(read.data, **given)
    else:
        estimator = _estimator(name, given, read)
        show(f"Method: {estimator!r}")
        result = estimator.fit(read.data).clustering_
    return result if read.about is None else result.with_about(read.about)


def _labeled(source: Path, options: Namespace) -> Clustering:
    model = gcl.load(options.model)
    read = read_new_rows(source, options.format, options.reading, model)
    show(f"Read {source} as {read.content}\nModel: {options.model}, {model!r}")
    return labeled(read.data, model)


def _estimator(name: str, given: dict[str, Any], read: Input) -> Any:
    estimator = getattr(gcl, name)()
    defaults = estimator.get_params()
    if unknown := [option for option in given if option not in defaults]:
        raise ValueError(f"{name} has no option {unknown[0]}. It has {', '.join(defaults)}.")
    suited = {key: value for key, value in read.options.items() if defaults.get(key, "") is None}
    return estimator.set_params(**suited | given)


def _summary(result: Clustering) -> str:
    if result.n_clusters == 0:
        return repr(result)
    table = result.summary().filter(["name", "size", "share", "examples"])
    if result.graph.source is not None:
        table.insert(table.columns.get_loc("share") + 1, "marked by", gcl.describe(result).names)
    shown = table.head(SHOWN_ROWS).reset_index()
    text = shown.to_string(index=False, formatters={"share": "{:.1%}".format}, max_colwidth=50)
    n_more = len(table) - len(shown)
    return f"{result!r}\n{text}" + (f"\nand {counted(n_more, 'smaller cluster')}" if n_more else "")
