"""The speed of assay, as ratios to its peers."""
