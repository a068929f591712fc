"""The reproduction's results as one self-contained HTML page."""
