"""Who is who, by appearance."""
