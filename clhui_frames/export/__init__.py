"""Finished frames are written, read back and drawn."""
