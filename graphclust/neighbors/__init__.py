"""The nearest-neighbor search engine.

`cache` keeps one of the `indexes` for each source, and `search` runs it, exactly or approximately,
into `lists`. On top of these, `duplicates` and `ties` add equal rows and tied ones, and `subset`
searches among some of the rows.
"""
