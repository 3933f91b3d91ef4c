"""One adapter for each array library. Each is imported only when it is asked for."""
