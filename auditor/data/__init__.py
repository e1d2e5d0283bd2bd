"""From a file or a frame to a validated sample."""
