"""Moves arrays, with their dimension names and coordinates, between xarray, rows and Zarr."""
