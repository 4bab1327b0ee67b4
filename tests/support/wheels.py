"""Wheels and sdists with real ELF files, built by the tests."""

import base64
import hashlib
import io
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path


def compile_c(code, *, name="out.so", links=None, flags=()):
    """`links` maps a file name to the bytes of a library. A name without ".so" gives a program."""
    command = ["gcc", "-xc", "-", "-o", "output"]
    if ".so" in name:
        command += ["-shared", "-fPIC", f"-Wl,-soname,{name}"]
    command += ["-L.", "-Wl,--no-as-needed"]
    with tempfile.TemporaryDirectory() as directory:
        for library, data in (links or {}).items():
            Path(directory, library).write_bytes(data)
            command.append(f"-l:{library}")
        subprocess.run([*command, *flags], input=code.encode(), cwd=directory, check=True)
        return Path(directory, "output").read_bytes()


def library(name, function="f", value=0, needs=(), flags=()):
    """Returns a library whose function returns the value, and that only links what it `needs`."""
    links = {need: library(need, "unused") for need in needs}
    code = f"int {function}(void) {{ return {value}; }}"
    return compile_c(code, name=name, links=links, flags=flags)


def loader(file, function):
    """Returns Python code whose `value` is what a function of a library beside it returns."""
    path = f"os.path.join(os.path.dirname(__file__), {file!r})"
    return f"import ctypes, os\nvalue = ctypes.CDLL({path}).{function}()\n"


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def wheel(name, files, *, version="1.0", requires=(), scripts=None, tag="py3-none-any", licence=""):
    """Returns the file's name and its bytes."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    if licence:
        metadata += f"License: {licence}\n"
    info = {
        "METADATA": metadata,
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    if scripts:
        lines = "".join(f"{script} = {target}\n" for script, target in scripts.items())
        info["entry_points.txt"] = f"[console_scripts]\n{lines}"
    members = files | {f"{stem}.dist-info/{file}": text for file, text in info.items()}
    record = f"{stem}.dist-info/RECORD,,\n"
    for path, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(_bytes(content)).digest()).rstrip(b"=")
        quoted = path.replace('"', '""')
        record += f'"{quoted}",sha256={digest.decode()},{len(_bytes(content))}\n'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in (members | {f"{stem}.dist-info/RECORD": record}).items():
            member = zipfile.ZipInfo(path)
            mode = 0o100755 if _bytes(content).startswith(b"\x7fELF") else 0o100644
            member.external_attr = mode << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return f"{stem}-{tag}.whl", buffer.getvalue()


def tar(files, links=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, target in (links or {}).items():
            member = tarfile.TarInfo(path)
            member.type = tarfile.SYMTYPE
            member.linkname = target
            archive.addfile(member)
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(_bytes(content))
            member.mode = 0o755
            archive.addfile(member, io.BytesIO(_bytes(content)))
    return buffer.getvalue()


def sdist(name, files, *, version="1.0", requires=()):
    """Returns an sdist with static metadata, so that uv locks it without a build."""
    stem = f"{name.replace('-', '_')}-{version}"
    info = f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n"
    info += "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    members = {f"{stem}/{path}": content for path, content in (files | {"PKG-INFO": info}).items()}
    return f"{stem}.tar.gz", tar(members)


def extension(name, code, libraries=()):
    """Returns the files of a source with one extension, which ctypes can open."""
    module = f"Extension({name!r}, ['{name}.c'], libraries={list(libraries)})"
    setup = f"from setuptools import *\nsetup(name={name!r}, version='1.0', ext_modules=[{module}])"
    return {"setup.py": setup, f"{name}.c": code}
