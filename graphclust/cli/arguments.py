"""The command line. Nothing heavy is imported here."""

import argparse
import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import graphclust
from graphclust.cli.terminal import complain

ESTIMATORS = (
    *("GraphClustering", "JarvisPatrick", "SNNDensity", "SNNTopics", "MutualNeighbors", "ROCK"),
    *("Chameleon", "DBSCAN", "DENCLUE", "Agglomerative", "Divisive", "KMeans", "PDDP", "PROCLUS"),
    *("HypergraphClustering", "GridClustering", "CLIQUE", "MAFIA", "OptiGrid", "WaveCluster"),
    "MatrixWavelet",
)
FORMATS = ("table", "edges", "baskets", "texts", "matrix", "cluto", "graphml", "hmetis")
READING_OPTIONS = (
    *("sep", "decimal", "thousands", "header", "encoding", "sheet"),
    *("id", "columns", "drop", "scale"),
    *("basket", "item", "basket_layout"),
    *("source", "target", "kind", "weight"),
)
EXAMPLES = """\
examples:
  graphclust table.csv -o labels.csv
  graphclust table.xlsx -k 4 --drop year -o view.html
  graphclust table.csv -m dbscan -s eps=0.5 -s min_samples=10
  graphclust articles/ -m snntopics -o topics.graphml --layout
  graphclust orders.csv --basket order --item product
  graphclust friends.txt --format edges -o communities.csv
  graphclust january.csv -o model.gcl
  graphclust february.csv --model model.gcl -o labels.csv
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain("error", f"{message}. See graphclust --help.")
        self.exit(2)


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Return the options. Those of `READING_OPTIONS` that were given are in ``reading``."""
    parser = _Parser(
        prog="graphclust",
        usage="graphclust FILE [options]",
        description="Cluster the rows, nodes or items of a file, and print a summary.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="a table, a matrix, a network or baskets, in any usual format; or a folder or "
        "archive of texts",
    )
    parser.add_argument("--version", action="version", version=graphclust.__version__)
    _add_output(parser.add_argument_group("output"))
    _add_method(parser.add_argument_group("method"))
    _add_reading(parser.add_argument_group("reading", argument_default=argparse.SUPPRESS))
    options = parser.parse_args(arguments)
    options.reading = {name: getattr(options, name) for name in READING_OPTIONS if name in options}
    choices = options.n_clusters is not None, options.method, options.metric, options.set
    if options.model and (any(choices) or "scale" in options):
        parser.error("--model already holds the method, so leave out -k, -m, -s, --metric, --scale")
    return options


def _add_output(group: Any) -> None:
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="write labels (.csv, .tsv, .parquet), the graph (.graphml), an interactive view "
        "(.html) or a model that holds the data (.gcl); may be repeated",
    )
    group.add_argument("--layout", action="store_true", help="add positions and colors to GraphML")


def _add_method(group: Any) -> None:
    add = group.add_argument
    add("-k", "--n-clusters", type=int, metavar="K", help="by default the method chooses")
    add("-m", "--method", type=_estimator, help=f"one of {', '.join(ESTIMATORS)}, in any case")
    add("--metric", help="such as cosine or haversine; the columns are then used as they are")
    add(
        "-s",
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other option of the method; may be repeated",
    )
    add("--model", type=Path, metavar="PATH", help="label the rows with this model of -o")
    add("--n-jobs", type=int, metavar="N", help="threads; by default all cores")
    add("--memory-limit", type=float, metavar="BYTES", help="for one step; by default 4e9")


def _add_reading(group: Any) -> None:
    add = group.add_argument
    add(
        "--format",
        choices=FORMATS,
        default=None,
        help="by default the file's ending and content tell",
    )
    add("--id", metavar="COLUMN", help="the column of row names")
    add("--columns", action="append", metavar="A,B", help="cluster just these columns")
    add("--drop", action="append", metavar="A,B", help="leave these columns out")
    add(
        "--scale", action="store_true", help="use only the numbers, each with mean 0 and variance 1"
    )
    add("--sep", type=_separator, help="the character between cells, or tab")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--thousands", metavar="MARK", help="the mark that groups digits")
    add("--header", type=_line, metavar="LINE", help="the line of column names, from 0, or none")
    add("--encoding", help="for text that is not Unicode or Western European, such as cp1251")
    add("--sheet", help="the name of a workbook's sheet")
    add("--basket-layout", metavar="NAME", help="lists, matrix, long or categorical")
    add("--basket", metavar="A,B", help="the columns that name a basket")
    add("--item", metavar="COLUMN", help="the column that names an item")
    add("--source", metavar="COLUMN", help="the column where an edge starts")
    add("--target", metavar="COLUMN", help="the column where an edge ends")
    add("--kind", choices=("distance", "similarity"), help="what a graph's weights mean")
    add("--weight", metavar="NAME", help="the column or attribute of the edges' weights, or none")


def _estimator(text: str) -> str:
    wanted = text.lower().replace("-", "").replace("_", "")
    for name in ESTIMATORS:
        if wanted in (name.lower(), name.lower().removesuffix("clustering")):
            return name
    raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(ESTIMATORS)}")


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    if value.lower() in ("true", "false", "none"):
        value = value.capitalize()
    name = name.replace("-", "_")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text


def _line(text: str) -> int | None:
    if text.lower() == "none":
        return None
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a line number from 0, or none, got {text!r}")
    return int(text)
