# Alpha changes in equal stairs.
name: step
start: 0 # the factor on alpha at the first step
end: 1 # and at the last
stages: 4
