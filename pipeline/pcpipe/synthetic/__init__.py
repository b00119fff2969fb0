"""Generated clouds, for the demo and for trying out a user's model."""
