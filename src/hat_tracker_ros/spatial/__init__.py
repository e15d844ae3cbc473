"""Lenses, depth and the filter of positions in metres. Arrays only."""
