"""What users write: the policy and the manifest."""
