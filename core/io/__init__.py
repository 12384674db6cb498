"""File formats, one to a module. `alignments`, `models` and `predictions` choose among them."""
