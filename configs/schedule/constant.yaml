# Alpha stays as given.
name: constant
