"""Copies a program without its debug information, which is four fifths of the pinned Python.

Each environment has a copy of the interpreter, so every bump would store and upload that again.
"""

from pathlib import Path

from ..bootstrap import elf

# What follows a cut moves by whole pages, so that the loader can still map it.
_PAGE = 2**16


def copy_without(source: Path, target: Path) -> None:
    with source.open("rb") as stream, target.open("wb") as copy:
        file = elf.open_file(stream)
        parts = [file.get_section(index) for index in range(file.num_sections())]
        sections = [it.header for it in parts]
        segments = [it.header for it in file.iter_segments()]
        debug = [it.header for it in parts if it.name.startswith(".debug_")]
        start = min((it.sh_offset for it in debug), default=0)
        end = max((it.sh_offset + it.sh_size for it in debug), default=0)
        offsets = [it.sh_offset for it in sections if it.sh_size and it not in debug]
        offsets += [file["e_phoff"], file["e_shoff"], *(it.p_offset for it in segments)]
        stream.seek(0)
        if not debug or any(start < offset < end for offset in offsets):
            copy.write(stream.read())
            return

        cut = (end - start) // _PAGE * _PAGE
        copy.write(stream.read(start).ljust(end - cut, b"\0"))
        stream.seek(end)
        copy.write(stream.read())

        for it in debug:
            it.update(sh_type="SHT_NULL", sh_name=0, sh_flags=0, sh_offset=0, sh_size=0)
        places = [(it, "sh_offset") for it in sections] + [(it, "p_offset") for it in segments]
        for header, field in (*places, (file.header, "e_phoff"), (file.header, "e_shoff")):
            header[field] -= cut * (header[field] >= end)
        for offset, layout, headers in (
            (0, file.structs.Elf_Ehdr, [file.header]),
            (file["e_phoff"], file.structs.Elf_Phdr, segments),
            (file["e_shoff"], file.structs.Elf_Shdr, sections),
        ):
            copy.seek(offset)
            copy.writelines(map(layout.build, headers))
