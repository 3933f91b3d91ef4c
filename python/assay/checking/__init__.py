"""What `assay check` and `assay gradcheck` need done in Python. The program decides."""
