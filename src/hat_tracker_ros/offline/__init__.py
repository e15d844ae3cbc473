"""Videos and MOTChallenge files in and out, and their scoring."""
