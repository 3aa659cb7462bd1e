"""Gradescope: the entry point, the course policy applied to its metadata, and the bundle to upload."""
