# What `make lint`, `make dist` and the packages' tests run, with the current SQLite as a shell and inside Python.
channels: [conda-forge]
dependencies:
  - python=3.12
  - sqlite>=3.50
  - pytest
  - ruff=0.16
  - mypy=1.20
  - pip
  - wheel
  - scikit-build-core>=1.0
  - auditwheel
  - patchelf
  - datasette
  - sqlite-utils
  - dask
  - distributed
