"""A corpus as a language resource: frame files, lexical units, static pages, tables and concordances."""
