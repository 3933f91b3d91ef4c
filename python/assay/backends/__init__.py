"""The shipped back ends. Each is imported only when it is asked for."""
