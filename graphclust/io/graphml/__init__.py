"""GraphML, in both directions.

`writer` and `parser` know XML and nothing of the model; they meet it in a `Document`. `native`
maps graphs and clusterings to documents and back, and `foreign` reads those of other tools.
`viewers` holds what is special to Gephi and Cytoscape.
"""

from graphclust.io.graphml.files import read_graphml, write_graphml

__all__ = ["read_graphml", "write_graphml"]
