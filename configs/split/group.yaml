# Rows that share a value of the column stay together.
name: group
column: null
