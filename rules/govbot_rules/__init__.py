"""govbot decides here: pure functions from facts and the policy to findings."""
