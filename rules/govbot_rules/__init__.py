"""govbot's rules: pure functions from facts and the policy to findings."""
