"""What `init` proposes and writes, so that a folder comes under govbot in a change that passes."""
