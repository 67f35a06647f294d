"""Files and frames to named columns of cells. Nothing here knows what a column is for."""
