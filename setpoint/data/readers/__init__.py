"""From a file's bytes to a table of cells, and from its headers to a scenario's names."""
