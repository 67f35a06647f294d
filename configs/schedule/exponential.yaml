# Alpha changes by the same ratio each step. Both factors must be above 0.
name: exponential
start: 0.01 # the factor on alpha at the first step
end: 1 # and at the last
