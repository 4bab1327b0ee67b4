"""From a uv project to the files that one Python on one platform installs."""
