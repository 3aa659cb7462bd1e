"""What each platform gives an instructor who downloads an assignment's submissions."""
