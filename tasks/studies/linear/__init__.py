"""`palate linear`."""
