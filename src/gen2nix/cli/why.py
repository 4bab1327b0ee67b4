"""`gen2nix why`."""

from argparse import Namespace

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.cli import FINE
from gen2nix.cli.inventory import Current
from gen2nix.data import catalog
from gen2nix.decide.cuda import setting_names
from gen2nix.gather import probe
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.record import LibraryRow
from gen2nix.model.text import some, suggestion
from gen2nix.tools import console

_SUPPLIERS = {"driver": "host driver", "open": "nixpkgs or wheel", "none": "nobody (optional)"}


def run(arguments: Namespace) -> int:
    current = Current.load(arguments)
    rows = list(current.record.libraries)
    if arguments.name:
        rows = _about(arguments.name, current)
    if any(row.supplier == "open" for row in rows):
        rows = _on_users_nixpkgs(rows, current)
    if arguments.json:
        console.print_json([row.model_dump(mode="json") for row in rows])
    elif arguments.summary:
        _print_summary(rows)
    elif not rows:
        print(f"{arguments.name or current.name} needs no library beyond glibc, and supplies none.")
    else:
        _print_libraries([row for row in rows if row.kind == "library"])
        for row in (row for row in rows if row.kind != "library"):
            print(_sentence(row))
    return FINE


def _sentence(row: LibraryRow) -> str:
    verb = "can use" if row.supplier == "none" else "needs"
    what = f"the program {row.library}" if row.kind != "input" else row.library
    purpose = " to build" if row.kind == "tool" else ""
    return f"{', '.join(row.needed_by) or 'the environment'} {verb} {what}{purpose}: {row.reason}"


def _print_libraries(rows: list[LibraryRow]) -> None:
    if len({row.library for row in rows}) == 1:
        for row in rows:
            print(f"{row.library}\n  supplier:  {_supplier(row)}\n  reason:    {row.reason}")
            print(f"  needed by: {', '.join(row.needed_by) or 'no file links it'}")
    elif rows:
        cells = ((r.library, _supplier(r), some(r.needed_by, 3), r.reason) for r in rows)
        console.print_table(("library", "supplier", "needed by", "reason"), cells)


def _about(name: str, current: Current) -> list[LibraryRow]:
    record, package = current.record, canonicalize_name(name)
    packages = [p.name for p in (*record.packages, *record.shell)]
    if name in names.GLIBC:
        return [LibraryRow(library=name, supplier="system", reason="it is part of glibc")]
    if package in packages:
        rows = [row for row in record.libraries if package in (row.package, *row.needed_by)]
        return rows + [row for row in record.libraries if row.library == name and row not in rows]
    known_rows = catalog.find("name", name), catalog.known_program(name)
    keys = {it.key for it in (*known_rows, catalog.find("header", name)) if it}
    rows = [
        row
        for row in record.libraries
        if name in (*setting_names(row.library), data.component_of(row.package or ""))
        or row.library.startswith(f"{name}.")
        or row.library in (name, *keys)
        or (row.kind == "tool" and row.library.rstrip("0123456789.").removesuffix("-") in keys)
    ]
    if not rows:
        known = [*packages, *(row.library for row in record.libraries)]
        hint = suggestion(name, known) or " Plain `gen2nix why` lists the libraries."
        raise Gen2nixError(f"{current.name} has no library or package {name!r}.{hint}")
    return rows


def _on_users_nixpkgs(rows: list[LibraryRow], current: Current) -> list[LibraryRow]:
    directory = current.generated.path
    try:
        found = probe.decisions(directory, current.name, current.settings, current.platform)
    except Gen2nixError as error:
        console.warn(f"showing the rules, not their outcome: {error}")
        return rows
    return [row.model_copy(update=found.get(row.package or "", {})) for row in rows]


def _print_summary(rows: list[LibraryRow]) -> None:
    """Prints CUDA by component, and the other libraries that cross between packages."""
    groups: dict[str, set[str]] = {}
    for row in rows:
        component = data.component_of(row.package or "")
        supplier = _SUPPLIERS.get(row.supplier, row.supplier)
        if component:
            groups.setdefault(f"{supplier} (CUDA)", set()).add(component)
        elif row.kind != "library":
            if row.kind == "program" and row.supplier == "system":
                groups.setdefault("system (programs)", set()).add(row.library)
        elif row.needed_by != (row.package,):
            groups.setdefault(supplier, set()).add(row.library.partition(".so")[0])
    cells = ((supplier, " ".join(sorted(groups[supplier]))) for supplier in sorted(groups))
    console.print_table(("supplier", "supplies"), cells)


def _supplier(row: LibraryRow) -> str:
    if row.package is None:
        return _SUPPLIERS.get(row.supplier, row.supplier)
    if row.supplier == "system":
        return f"system, in place of {row.package}"
    return f"{_SUPPLIERS.get(row.supplier, row.supplier)} {row.package}"
