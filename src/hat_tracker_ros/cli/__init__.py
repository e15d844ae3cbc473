"""The `hat-tracker` command."""
