"""The nearest-neighbor search engine.

Start at `index`, which says what an index does. `choice` picks one, `cache` keeps it, and `search`
runs it, exactly or approximately, into `lists`. Below, each index precedes its parts.

- Few columns: `boxes`; `tree`.
- Dense rows: `dense`; `sketch`, `cells`, `screen`.
- Sparse rows: `inverted`; `postings`.
- Any measure: `tiled`; `bounds`, `overlaps`, `shared`.
- Dask arrays: `distributed`; `routing`, `shard`.

On top of these, `copies` and `ties` add equal rows and tied ones, `subset` searches among some
rows, and `spanning` builds minimum spanning trees with the search in `foreign`.
"""
