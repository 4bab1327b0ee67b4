from gen2nix.cli import main

raise SystemExit(main())
