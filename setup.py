"""pip builds the library and the command from pyproject.toml; colcon uses CMakeLists.txt."""

from setuptools import setup

# Away from build/, which is colcon's when the checkout is the workspace.
setup(options={"build": {"build_base": ".pip-build"}})
