# Alpha changes along half a cosine: slowly at both ends.
name: cosine
start: 0 # the factor on alpha at the first step
end: 1 # and at the last
