"""A draft as the data of plan.nix: sorted, and with nothing that a default says. Pure."""

import posixpath
from typing import Any

from gen2nix import knowledge
from gen2nix.decide import circles, components
from gen2nix.decide.inputs import Node
from gen2nix.decide.suppliers import toolkit_sonames
from gen2nix.generated import FORMAT
from gen2nix.generated.nixtext import Commented
from gen2nix.generated.record import History, Reads
from gen2nix.gpu.architectures import build_variables
from gen2nix.local.folder import Folder
from gen2nix.nixlib.steps import names
from gen2nix.plan.draft import Draft

Entry = dict[str, Any]


def _present(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if value}


def plan(draft: Draft) -> Entry:
    settings, decision = draft.settings, draft.decision
    wheel_links = {
        id: {
            name: s.package
            for name, s in sorted(it.supplies.items())
            if s.package not in (None, id)
        }
        for id, it in decision.links.items()
    }
    edges = {id: set(map(str, it.values())) for id, it in wheel_links.items()}
    # NVIDIA's compilers look for one another beside their own real files.
    compilers = {node.id for node in draft.environment if node.is_compiler}
    groups = circles.find(edges | {id: edges[id] | compilers for id in compilers})
    circle_of = {id: group for group in groups for id in group}
    in_environment = {node.id for node in draft.environment}
    in_shell = {node.id for node in draft.shell}

    def entry(node: Node) -> object:
        circle = circle_of.get(node.id, [node.id])
        uses = {(True, False): "environment", (False, True): "shell", (False, False): "build"}
        fields = {
            "name": node.package.name if node.package.name != node.id else None,
            "version": _version(draft, node),
            "use": uses.get((node.id in in_environment, node.id in in_shell)),
            **_origin(draft, node),
            "links": {n: other for n, other in wheel_links[node.id].items() if other not in circle},
            "circle": circle[1:] if circle[0] == node.id else None,
            "partOf": circle[0] if circle[0] != node.id else None,
            **_linking(draft, node),
            **_component(draft, node),
            **_build(draft, node, circle_of, in_shell | in_environment),
        }
        choice = decision.components.get(node.id)
        supplier = {
            "system": "From the system",
            "wheel": "From the wheel",
            "open": "The wheel's, or",
        }
        if choice is None:
            return _present(fields)
        joint = " " if choice.supplier == "open" else ": "
        return Commented(f"{supplier[choice.supplier]}{joint}{choice.reason}.", _present(fields))

    folders = [draft.folders[n.id] for n in draft.environment if n.id in draft.folders]
    return {
        "format": FORMAT,
        "system": settings.system,
        "settings": draft.settings_digest,
        "platform": draft.target.platform,
        "python": draft.target.series,
        "cuda": decision.cuda,
        "jit": decision.jit,
        "imports": settings.imports,
        "scripts": sorted({script for folder in folders for script in folder.scripts}),
        "gpus": settings.gpus,
        "architectures": build_variables(settings.gpus),
        **({"toolkit": _nixpkgs_toolkit()} if decision.cuda and draft.pins is None else {}),
        "systemLibraries": {n: _provider(draft, n) for n in sorted(decision.system_libraries())},
        "tools": {tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in draft.tools},
        "uv": draft.uv.id,
        "packages": {id: entry(node) for id, node in sorted(draft.nodes.items())},
    }


def _version(draft: Draft, node: Node) -> str:
    """A version in a local package's code is not written down, since an edit changes it."""
    folder = draft.folders.get(node.id)
    history = folder.reads.history if folder and folder.reads else None
    return (
        node.package.version or (history and history.version) or ("dynamic" if folder else "0.0.0")
    )


def _local(node: Node, folder: Folder) -> Entry:
    reads = folder.reads or Reads()
    history = reads.history or History()
    asked = {
        "isRepository": history.is_repository,
        "git": history.answers and history.key(),
        "links": folder.links,
    }
    learnt = {"isComplete": reads.is_complete, **_present(asked)}
    learnt |= {} if reads.requires_dist is None else {"requiresDist": reads.requires_dist}
    if folder.path is None:
        place = folder.place if folder.place != "." else None
        return {"local": learnt, "sha256": folder.copy, "subdirectory": place}
    fields = {
        "path": folder.path,
        "top": folder.top,
        "place": folder.top and folder.place,
        "exclude": folder.exclude,
        "entries": reads.is_complete and reads.entries,
        "outside": reads.outside,
        "copy": folder.copy,
        "submodules": folder.submodules,
    }
    # Compiled code cannot follow the checkout, so the shell gets such a package as built.
    editable = node.package.editable and "c" not in node.languages
    return {
        "folder": _present(fields),
        "local": learnt,
        "editable": editable and ("layout" if folder.is_static else "whole"),
    }


def _origin(draft: Draft, node: Node) -> Entry:
    package = node.package
    if folder := draft.folders.get(node.id):
        return _local(node, folder)
    origin = {package.source: package.file or package.rev}
    return origin | {"sha256": package.sha256, "subdirectory": package.subdirectory}


def _linking(draft: Draft, node: Node) -> Entry:
    links, rules = draft.decision.links[node.id], node.rules
    at_run_time = {
        "variables": rules.variables,
        "caches": rules.caches,
        "driverFolders": rules.driver_folders,
        "writable": rules.writable,
    }
    return {
        "systemLibraries": links.system_libraries(),
        "loads": sorted(links.loads),
        "optionalPlugins": list(links.plugins),
        "copies": links.copies,
        "ignoreMissing": rules.ignore_missing,
        "driver": links.driver,
        "priority": rules.priority,
        "atRunTime": _present(at_run_time),
    }


def _component(draft: Draft, node: Node) -> Entry:
    choice, shim = draft.decision.components.get(node.id), node.facts.shim
    if choice is None:
        return {}
    component = knowledge.cuda().components[node.component or ""]
    # CUDA's libraries open one another by bare name.
    entry: Entry = {"exposed": not node.is_compiler and bool(node.offers)}
    if choice.rule is None or shim is None:
        return entry
    rule = {"rule": choice.rule, "version": node.package.version, "attrs": component.nixpkgs}
    libraries = [f.path for f in node.facts.elf if names.is_library(posixpath.basename(f.path))]
    return entry | {
        "component": {"name": node.component, **({} if draft.pins else rule)},
        "shim": _present(
            {
                "sonames": components.versioned(node.offers),
                "libraries": sorted([*libraries, *shim.archives]),
                "includes": shim.includes,
                "modules": shim.modules,
                "distInfo": shim.dist_info,
                "metadata": shim.metadata,
            }
        ),
    }


def _build(draft: Draft, node: Node, circle_of: dict[str, list[str]], installed: set[str]) -> Entry:
    build = draft.builds.get(node.id)
    if build is None:
        return {}
    cuda = "cuda" in node.languages and draft.decision.cuda is not None
    candidates = [other for other in build.requires if other.id in installed]
    candidates += [other for other in draft.environment if cuda and other.component]
    may_link = {
        other.id
        for other in candidates
        if "c" in node.languages
        and any(name.startswith("lib") for name in other.offers)
        and not other.is_compiler
    }
    fields = {
        "backend": build.source.backend,
        "backendPath": build.source.backend_path,
        "compilers": "c" in node.languages,
        "cuda": cuda,
        "env": dict(sorted(build.env.items())),
        "configSettings": dict(sorted(build.config_settings.items())),
    }
    requires = sorted(
        {id for other in build.requires for id in circle_of.get(other.id, [other.id])}
    )
    return {"mayLink": sorted(may_link), "build": _present(fields) | {"requires": requires}}


def _provider(draft: Draft, soname: str) -> object:
    if draft.pins:
        return draft.pins.layer_of(soname)
    if library := knowledge.libraries(draft.settings).get(soname):
        return _present({"attrs": library.nixpkgs, "programs": library.programs})
    if part := toolkit_sonames(draft.decision.cuda).get(soname):
        return {"cuda": knowledge.cuda().components[part[0]].nixpkgs}
    return {"python": True}


def _nixpkgs_toolkit() -> list[list[str]]:
    cuda = knowledge.cuda()
    parts = [part.nixpkgs for part in cuda.components.values() if part.kind == "toolkit"]
    return [*cuda.toolkit.nixpkgs, *parts]
