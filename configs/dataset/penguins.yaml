# Three species: 344 rows, with categories and gaps.
name: penguins
drop: []
