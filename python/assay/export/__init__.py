"""Writes a program as a script that needs its library alone."""
