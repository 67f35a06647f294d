# Your own table, in any format that docs/reading-tables.md lists, or an .npz of images.
name: file
path: null
target: null # a name, a zero-based position, or a list; by default the last column
test: null # a second file, as the holdout
task: auto # or regression, classification
drop: []
categorical: []
numeric: []
missing: [] # more codes for a gap
weights: null # a column of row weights
max_levels: auto # the most inputs that one categorical column gets
# These settle what a file leaves ambiguous; null detects.
header: null
delimiter: null
decimal: null
dayfirst: null
sheet: null
encoding: null
match_case: false
