"""The code that runs inside an environment or a dev shell, on its Python (3.10 on)."""
