"""`palate average`."""
