"""Distilling a ReID model into the small default embedder."""
