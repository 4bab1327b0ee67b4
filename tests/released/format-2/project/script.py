# /// script
# requires-python = "==3.12.*"
# dependencies = ["pure"]
#
# [[tool.uv.index]]
# url = "http://127.0.0.1:1/simple"
#
# [tool.gen2nix]
# variables = { MODE = "script" }
# ///
import os
import sys

import pure

print(pure.version, os.environ["MODE"], sys.argv[1:], sys.stdin.read())
sys.exit(3)
