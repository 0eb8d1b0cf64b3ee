"""A graph in, a clustering out.

Each family's first modules are its entry points, and the rest serve them.

- Communities: `leiden`; `louvain`, `affinity`, `locality`.
- The tree behind `cluster`: `merge_tree`, `natural_cut`, `counted_cut`.
- Components and density: `components`, `density`, `topics`; `topic_centers`, `choice`.
- Merging: `agglomerate`, `rock`, `mutual`; `condensed` (all pairs), `merging` (sparse graphs),
  `centroids`, `forests`, `tournament`.
- Balanced cuts and splits: `metis`, `chameleon`, `divisive`.
- Hypergraphs: `hypergraph`; `bisection`, `moves`, `flows`, `joining`.
- Centers: `lloyd`, `proclus`; `centers`, `row_products`, `stars`.
- For several families: `counts`, `tiles`.
"""
