"""pyproject.toml reads this, and a test holds package.xml to it."""

VERSION = "0.2.0"
