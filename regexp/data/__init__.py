"""Tables to arrays, splits as row indices, and preprocessing."""
