"""Results against ground truth: alignment, metrics and the report."""
