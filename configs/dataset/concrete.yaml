# The compressive strength of concrete: 1,030 rows, 8 inputs.
name: concrete
drop: []
