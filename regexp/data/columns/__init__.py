"""What the cells of a column spell, and what the column is for."""
