"""What assay is timed beside."""
