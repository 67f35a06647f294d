# Always train on the past, in expanding windows.
name: time
column: null # by default, the order of the rows
