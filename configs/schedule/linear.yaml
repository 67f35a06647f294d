# Alpha changes at an even pace.
name: linear
start: 0 # the factor on alpha at the first step
end: 1 # and at the last
