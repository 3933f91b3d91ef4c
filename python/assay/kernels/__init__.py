"""Fuzzes one kernel against its plain twin, for `assay check`."""
