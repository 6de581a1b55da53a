"""Alert rules: what they measure, when they raise and clear, and how well they would have done."""
