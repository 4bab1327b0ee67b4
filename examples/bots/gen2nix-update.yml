# Copy this to .github/workflows/. It commits the new plan to a bot's pull request.
name: gen2nix-update
on:
  pull_request:
    paths: ["**/pyproject.toml", "**/uv.lock"]
permissions: {}
jobs:
  # `update` runs the build code of the new packages, so this job cannot write to the repository.
  plan:
    if: >-
      contains(fromJSON('["dependabot[bot]", "renovate[bot]"]'), github.event.pull_request.user.login)
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: cachix/install-nix-action@v31
      - uses: astral-sh/setup-uv@v6
      - name: Update with the gen2nix that wrote the plan
        run: |
          url=$(jq --raw-output '.generator.url // empty' nix/generated/inputs.json)
          if [ -z "$url" ]; then
            echo "nix/generated has no URL of gen2nix. Install it from one, and run its update once."
            exit 1
          fi
          UV_LOCKED=1 uv tool run --from "gen2nix @ $url" gen2nix update
          git diff --binary HEAD -- nix/generated >"$RUNNER_TEMP/plan.patch"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/plan.patch
  commit:
    needs: plan
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}
      - name: Commit and push
        env:
          BRANCH: ${{ github.head_ref }}
        run: |
          [ -s "$RUNNER_TEMP/plan.patch" ] || exit 0
          git apply --index --include='nix/generated/*' "$RUNNER_TEMP/plan.patch"
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message='Regenerate the Nix plan [dependabot skip]'
          git push origin "HEAD:refs/heads/$BRANCH"
