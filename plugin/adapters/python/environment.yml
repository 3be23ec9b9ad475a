# What the tests, the linter and the type checker need: micromamba create -f environment.yml
name: unsay-adapter
channels: [conda-forge]
dependencies:
  - python=3.12
  - mcp=1.28.1
  - pytest
  - ruff
  - mypy
  - pip
  - hatchling
  - uv
