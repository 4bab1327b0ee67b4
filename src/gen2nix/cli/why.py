"""`gen2nix why`."""

from argparse import Namespace

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.cli import FINE
from gen2nix.cli.current import Current
from gen2nix.data import catalog
from gen2nix.decide.cuda import setting_names
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.record import LibraryRow
from gen2nix.model.text import some, suggestion
from gen2nix.pipeline import outputs
from gen2nix.tools import console

_SUPPLIERS = {"driver": "host driver", "open": "nixpkgs or wheel", "none": "nobody (optional)"}


def run(arguments: Namespace) -> int:
    current = Current.load(arguments)
    if staleness := current.staleness():  # The last plan still helps when `update` fails.
        console.warn(f"this shows the last plan: {staleness}")
    rows = list(current.record.libraries)
    if arguments.name:
        rows = _rows_about(arguments.name, current)
    if any(row.supplier == "open" for row in rows):
        rows = _with_outcome_on_nixpkgs(rows, current)
    if arguments.json:
        console.print_json([row.model_dump(mode="json") for row in rows])
    elif arguments.summary:
        _print_summary(rows)
    elif not rows:
        print(f"{arguments.name or current.name} needs no library beyond glibc, and supplies none.")
    else:
        _print_libraries([row for row in rows if row.kind == "library"])
        for row in rows:
            if row.kind != "library":
                print(_sentence(row))
            elif row.is_offered:
                print(f"{row.library} is optional; {row.setting} adds it")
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
        cells = [(row.library, _supplier(row), some(row.needed_by, 3), row.reason) for row in rows]
        console.print_table(("library", "supplier", "needed by", "reason"), cells)


def _rows_about(name: str, current: Current) -> list[LibraryRow]:
    if name in names.GLIBC:
        return [LibraryRow(library=name, supplier="system", reason="it is part of glibc")]
    record = current.record
    package = canonicalize_name(name)
    packages = [artifact.name for artifact in (*record.packages, *record.shell)]
    if package in packages:
        rows = [row for row in record.libraries if package in (row.package, *row.needed_by)]
        return rows + [row for row in record.libraries if row.library == name and row not in rows]

    entries = catalog.find("name", name), catalog.known_program(name), catalog.find("header", name)
    catalog_keys = {entry.key for entry in entries if entry}
    rows = [row for row in record.libraries if _is_named(row, name, catalog_keys)]
    # A library that a source is only built with has no row under its soname.
    if not rows and ".so" in name and (known := catalog.of_soname(name)):
        rows = [row for row in record.libraries if row.library == known.key]
    if not rows:
        choices = packages + [row.library for row in record.libraries]
        hint = suggestion(name, choices) or " Plain `gen2nix why` lists the libraries."
        raise Gen2nixError(f"{current.name} has no library or package {name!r}.{hint}")
    return rows


def _is_named(row: LibraryRow, name: str, catalog_keys: set[str]) -> bool:
    """A row answers to its soname or the start of that, its CUDA component, or its catalog key."""
    if row.library in (name, *catalog_keys) or row.library.startswith(f"{name}."):
        return True
    if name in setting_names(row.library) or name == data.component_of(row.package or ""):
        return True
    without_version = row.library.rstrip("0123456789.").removesuffix("-")
    return row.kind == "tool" and without_version in catalog_keys


def _with_outcome_on_nixpkgs(rows: list[LibraryRow], current: Current) -> list[LibraryRow]:
    directory = current.generated.path
    try:
        decisions = outputs.evaluate_part(
            directory, current.name, current.settings, current.platform, "decisions"
        )
    except Gen2nixError as error:
        console.warn(f"showing the rules, not their outcome: {error}")
        return rows
    return [row.model_copy(update=decisions.get(row.package or "", {})) for row in rows]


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
    # What the environment has for one package is there for another that can do without it.
    if lacking := groups.get(_SUPPLIERS["none"]):
        lacking.difference_update(groups.get("system", ()))
    cells = [(supplier, " ".join(sorted(groups[supplier]))) for supplier in sorted(groups)]
    console.print_table(("supplier", "supplies"), cells)


def _supplier(row: LibraryRow) -> str:
    if row.supplier == "driver" and names.is_pam(row.library):
        return "host"
    if row.package is None:
        return _SUPPLIERS.get(row.supplier, row.supplier)
    if row.supplier == "system":
        return f"system, in place of {row.package}"
    return f"{_SUPPLIERS.get(row.supplier, row.supplier)} {row.package}"
