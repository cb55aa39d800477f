# What `make dist-all` and `make test-platforms` run, beyond Debian's packages.
channels: [conda-forge]
dependencies:
  - zig=0.15.2
  - actionlint
  - lld=20
