- id: gen2nix-check
  name: nix/generated is up to date
  entry: gen2nix update --check
  language: python
  # A new file or tag can make the output stale too, and an unchanged project takes a moment.
  always_run: true
  pass_filenames: false
