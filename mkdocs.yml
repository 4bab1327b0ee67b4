# Zensical reads this. scripts/docs puts the pages together first.
site_name: gen2nix
site_description: Builds uv projects with Nix, GPU packages and models included
docs_dir: build/manual
site_dir: build/site

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  not_found: warn
  anchors: warn

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - examples.md
      - how-it-works.md
      - Compared with other tools: comparison.md
  - Switch:
      - uv2nix.md
      - poetry.md
      - removing.md
  - Develop:
      - daily.md
      - notebooks.md
      - projects.md
      - flakes.md
      - troubleshooting.md
  - Add dependencies:
      - sdists.md
      - native.md
      - rust.md
      - indexes.md
      - models.md
      - gpus.md
  - Ship:
      - deploy.md
      - size.md
      - warm.md
      - sbom.md
      - teams.md
      - platforms.md
  - Reference:
      - commands.md
      - settings.md
      - nix.md
      - environments.md
      - hosts.md
      - pinned.md
      - nixpkgs.md
      - security.md
      - support.md
      - speed.md
      - glossary.md
  - Project:
      - changelog.md
      - contributing.md
      - internals.md
