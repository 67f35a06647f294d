# At random: stratified for classes, with copies of a row kept together.
name: random
