"""What the buttons do beside aligning."""
