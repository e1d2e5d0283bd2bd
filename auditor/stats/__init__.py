"""Statistics on arrays. Nothing here knows about files, columns or reports."""
