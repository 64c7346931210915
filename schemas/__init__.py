"""What the data must look like: table schemas, settings, the rating scale and the home folder."""
