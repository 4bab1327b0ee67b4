# The newest GPU packages change by themselves, so they are tried by the clock and not by commit.
name: canary
on:
  schedule:
    - cron: "17 3 * * 1,4"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  canary:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Make room for a 20 GB store
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc /opt/hostedtoolcache
      - name: Allow the user namespaces of Nix's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Build and import
        shell: bash
        run: sudo scripts/canary | tee table.txt
      - name: Show the table
        if: always()
        run: sed 's/^/    /' table.txt >> "$GITHUB_STEP_SUMMARY"
