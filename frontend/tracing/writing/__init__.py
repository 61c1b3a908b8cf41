"""What a function assigns into its caller's arrays and objects, as further results."""
