"""Bytes to what a pupil would read or see: one file a format."""
