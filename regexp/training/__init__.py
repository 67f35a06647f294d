"""The one loop, with its optimizers, regularizers, batches and stopping rules."""
