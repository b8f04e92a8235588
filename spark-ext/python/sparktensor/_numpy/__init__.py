"""NumPy's operators and functions on a tensor column. Internal: `sparktensor.array` leads here."""
