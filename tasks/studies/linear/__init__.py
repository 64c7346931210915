"""`palate linear`. `inputs` and `generated` also serve `palate average`."""
