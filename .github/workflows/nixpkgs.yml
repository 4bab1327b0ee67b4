# Builds what `scripts/test-nixpkgs` otherwise only evaluates. It needs nixpkgs' binary cache.
name: nixpkgs
on:
  schedule:
    - cron: "43 4 * * 2"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      # No runner has the disk for both vLLM environments and their images.
      matrix:
        tests: ["not vllm", "vllm and cuda13", "vllm and cuda12"]
    steps:
      - uses: actions/checkout@v4
      - name: Make room for a 40 GB store
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc /opt/hostedtoolcache
      - name: Allow the user namespaces of Nix's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: cachix/install-nix-action@v31
      - name: Build on the nixpkgs of flake.lock
        env:
          TESTS: ${{ matrix.tests }}
        run: |
          nixpkgs=$(nix eval --raw --inputs-from . nixpkgs#path)
          scripts/test-nixpkgs "$nixpkgs" --build -k "$TESTS"
