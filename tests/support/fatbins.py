"""Fat binaries as nvcc lays them out, and libraries that hold them."""

import random
import struct

from support.wheels import compile_c

KINDS = {"compute": 1, "sm": 2, "lto": 8, "tomorrow": 32}


def entry(architecture, payload):
    kind, _, chip = architecture.partition("_")
    flags = {"a": 0x100000, "f": 0x200000}.get(chip[-1], 0)
    fields = KINDS[kind], 0x101, 64, len(payload), int(chip.rstrip("af")), flags
    return struct.pack("<HHIQ12xI8xQ16x", *fields) + payload


def section(binaries, size=8):
    """Each fat binary is a list of architectures. Their payloads differ, and do not compress."""
    payloads = random.Random(0)
    data = b""
    for architectures in binaries:
        body = b"".join(entry(name, payloads.randbytes(size)) for name in architectures)
        data += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body + bytes(8)
    return data


def library_with(directory, name, sections):
    """Returns a library whose `f` returns 7, with these contents in sections of these names."""
    code = "int f(void) { return 7; }\n"
    for title, content in sections.items():
        (directory / title).write_bytes(content)
        flags = "" if title.startswith(".debug") else "a"
        lines = [f'.section {title},"{flags}"', f'.incbin "{directory / title}"', ".text"]
        code += '__asm__("' + "\\n".join(lines).replace('"', '\\"') + '");\n'
    return compile_c(code, name=name)
