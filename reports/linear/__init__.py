"""The report of `palate linear`. `plots`, `cautions` and `predictions` also serve `palate average`."""
