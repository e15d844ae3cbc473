"""Pixels in; boxes, embeddings and drawings out."""
