"""The input and output layout of each family of detectors."""
