"""What the commands' studies have in common."""
