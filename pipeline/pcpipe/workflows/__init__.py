"""What each command does. These only wire the layers below together."""
