"""The HTML page of `hat-tracker eval --report`."""
