"""Write docs/api.md from the docstrings: ``python docs/api.py``."""

import inspect
import re
from functools import cached_property
from pathlib import Path

import graphclust

PAGE = Path(__file__).with_suffix(".md")
INTRO = """# API reference

`python docs/api.py` writes this page from the docstrings. `help(name)` also shows their examples.
Estimators have scikit-learn's `fit`, `fit_predict`, `get_params` and `set_params`, and set
`labels_`, `graph_` and `clustering_`."""
CHAPTERS = {
    "methods": "Methods",
    "builders": "Builders",
    "partition": "Partitioners",
    "refine": "Refiners",
    "model": "The model",
    "prepare": "Input and measures",
    "measures": "Input and measures",
    "itemsets": "Itemsets",
    "analysis": "Judging",
    "selection": "Judging",
    "viz": "Looking",
    "io": "Files",
    "datasets": "Generated data",
    "runtime": "Settings and errors",
    "neighbors": "Settings and errors",
}


def public_objects():
    for module, prefix in ((graphclust, ""), (graphclust.datasets, "datasets.")):
        for name in module.__all__:
            if not inspect.ismodule(obj := getattr(module, name)):
                yield prefix + name, obj


def call(name, obj):
    """Return how to call ``obj``, without the annotations, which the docstring puts in words."""
    if isinstance(obj, type) and issubclass(obj, Exception):
        return name
    parameters = inspect.signature(obj).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    return f"{name}{inspect.Signature(bare)}"


def markdown(docstring):
    """Turn numpydoc's sections into lists, and leave out the examples."""
    text = inspect.cleandoc(docstring).replace("``", "`")
    prose, *sections = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", text)
    yield prose
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Parameters", "Attributes", "Returns", "Raises"):
            yield f"**{title}**"
            yield "\n".join(map(list_item, re.split(r"\n+(?=\S)", body)))
        elif title != "Examples":
            yield body


def list_item(entry):
    head, _, meaning = entry.partition("\n")
    names, _, kind = head.partition(" : ")
    label = f"`{names}` ({kind})" if kind else f"`{names}`"
    points = [" ".join(point.split()) for point in re.split(r"\n +- ", meaning)]
    return f"- {label}: " + "\n  - ".join(points) if meaning else f"- {label}"


def members(cls):
    """List the methods and properties, but not those of a base with its own entry."""
    for name, member in inspect.getmembers_static(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        is_elsewhere = owner is not cls and owner.__name__ in graphclust.__all__
        if name.startswith("_") or name == "fit" or is_elsewhere:
            continue
        if not owner.__module__.startswith("graphclust."):
            continue
        member = getattr(member, "__func__", member)
        is_property = isinstance(member, property | cached_property)
        if is_property or inspect.isfunction(member):
            meaning = (member.__doc__ or "").replace("``", "`")
            yield list_item(f"{name if is_property else call(name, member)}\n{meaning}".strip())


def entry(name, obj):
    yield f"### {name}"
    yield f"`{call(name, obj)}`"
    yield from markdown(obj.__doc__)
    if isinstance(obj, type) and (listed := "\n".join(members(obj))):
        yield "**Methods and properties**"
        yield listed


def render():
    chapters = {title: {} for title in CHAPTERS.values()}
    for name, obj in sorted(public_objects(), key=lambda pair: pair[0].lower()):
        chapters[CHAPTERS[obj.__module__.split(".")[1]]][name] = obj
    index, body = ["| Chapter | Names |", "|---|---|"], []
    for title, objects in chapters.items():
        links = (f"[`{name}`](#{name.lower().replace('.', '')})" for name in objects)
        index.append(f"| {title} | {', '.join(links)} |")
        body.append(f"## {title}")
        for name, obj in objects.items():
            body.extend(entry(name, obj))
    return "\n\n".join([INTRO, "\n".join(index), *body]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
