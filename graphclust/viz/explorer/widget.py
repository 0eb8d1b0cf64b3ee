"""The notebook's widget. Importing this needs the ``notebook`` extra."""

from anywidget import AnyWidget
from traitlets import Bytes, Dict

from graphclust.viz.explorer.packing import script_of, styles


class ExplorerWidget(AnyWidget):
    """Python alone sets these traits. The page speaks in messages: see ``page/widget.js``."""

    _esm = script_of("widget.js")
    _css = styles()

    scene = Bytes().tag(sync=True)  # JSON
    answers = Bytes(b"{}").tag(sync=True)  # JSON, under the key of each question
    state = Dict().tag(sync=True)  # the latest that Python has heard of
