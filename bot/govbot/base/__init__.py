"""What every other package uses: errors, size limits, progress and work on a second core."""
