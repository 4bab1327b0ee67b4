# /// script
# requires-python = "==3.12.*"
# dependencies = ["warp-lang"]
# ///
"""Adds up squares in a kernel: on the GPU if there is one, and otherwise on the CPU."""

import sys

import warp as wp


@wp.kernel
def add_squares(total: wp.array(dtype=int)):
    wp.atomic_add(total, 0, wp.tid() * wp.tid())


total = wp.zeros(1, dtype=int)
wp.launch(add_squares, dim=int(sys.argv[1]), inputs=[total])
print(total.numpy()[0], "on", total.device)
