"""Decides whether the provider or the wheel supplies each CUDA component."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gen2nix import data
from gen2nix.model.artifacts import Download, downloads
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.model.needs import Offer, Solved
from gen2nix.model.packages import Node, Packages
from gen2nix.model.pins import Pins
from gen2nix.model.settings import Environment
from gen2nix.model.text import numbers, suggestion

Rule = Literal["no-older", "same", "forced"]


@dataclass(frozen=True)
class Choice:
    """An open choice has a rule, which is yet to be held against the system's version."""

    supplier: Literal["system", "wheel", "open"]
    reason: str
    rule: Rule | None = None
    warning: str | None = None


def release_of(nodes: Iterable[Node]) -> str | None:
    """Returns the CUDA release of the runtime that torch links, or else of the newest one."""
    listed = list(nodes)
    linked = {name for node in listed if node.name == "torch" for name in node.links}
    runtimes = [
        (bool(node.offers & linked), numbers(node.version))
        for node in listed
        if node.component == "cuda-runtime" and node.offers
    ]
    return ".".join(map(str, max(runtimes)[1][:2])) if runtimes else None


def wheels_release(packages: Packages) -> str | None:
    return release_of(packages.environment) or release_of(packages.nodes.values())


def versioned(sonames: Iterable[str]) -> list[str]:
    """Returns the libraries that others can link. The rest are a component's private helpers."""
    return sorted(name for name in sonames if re.search(r"\.so\.\d", name))


def setting_for(node: Node, settings: Environment) -> tuple[str, str]:
    """Returns the key and value of `libraries` that apply by component, wheel or library."""
    component = node.component or ""
    keys = [component, component.removeprefix("cuda-"), node.name]
    keys += [name for library in sorted(node.offers) for name in setting_names(library)]
    key = next((key for key in keys if settings.libraries.get(key, "auto") != "auto"), component)
    return key, settings.libraries.get(key, "auto")


def setting_names(library: str) -> list[str]:
    stem = library.partition(".so")[0]
    return [library, stem, stem.removeprefix("lib")]


def rules(packages: Packages) -> dict[str, Choice]:
    """Chooses for each of NVIDIA's wheels as far as that can be done without an offer."""
    release = wheels_release(packages)
    return {
        id: _rule(node, release, packages.settings)
        for id, node in packages.nodes.items()
        if node.component and node.artifact.source == "wheel"
    }


def choose(packages: Packages, offer: Offer) -> dict[str, Choice]:
    choices, release = rules(packages), wheels_release(packages)
    for id, choice in choices.items():
        if choice.rule and isinstance(offer, Solved):
            key, _ = setting_for(packages.nodes[id], packages.settings)
            choices[id] = _compare(packages.nodes[id], key, choice.rule, release, offer)
    return choices


def with_only_remote_metadata(packages: Packages, offer: Offer) -> list[Download]:
    """Returns the wheels that stay, though they were left unopened for the system to replace."""
    outlined = [node for node in packages.nodes.values() if node.facts.is_remote_metadata]
    choices = choose(packages, offer) if outlined else {}
    return downloads(node.artifact for node in outlined if choices[node.id].supplier != "system")


def as_supplied(package: str, facts: Facts, pins: Pins | None) -> Facts:
    """Gives a replaced wheel the kernels of the libraries that run in its place."""
    layer = pins.layers.get(data.component_of(package) or "") if pins else None
    if layer is None or layer.kernels is None:
        return facts
    return facts.model_copy(update={"elf": layer.kernels})


def _rule(node: Node, release: str | None, settings: Environment) -> Choice:
    key, setting = setting_for(node, settings)
    component = data.cuda().components[node.component or ""]
    if setting == "wheel":
        return Choice("wheel", f"set by libraries.{key}")
    obstacle = _obstacle(node, release)
    if obstacle and setting == "system":
        raise _refusal(key, obstacle)

    rule: Rule = "no-older" if component.kind == "toolkit" else "same"
    version = node.version
    if setting == "system":
        rule = "forced"
    elif component.kind == "separate" and settings.system == "pinned":
        reason = f"only that very version, {version}, would do, and the pinned toolkit has none"
        return Choice("wheel", reason)
    elif component.built_from_source:
        reason = f"nixpkgs would build it from source; libraries.{key} can ask for that"
        return Choice("wheel", reason)
    if obstacle:
        return Choice("wheel", obstacle)
    wanted = {
        "no-older": f"nixpkgs' if that is of CUDA {release} and no older than {version}",
        "same": f"nixpkgs' if that is the very version {version}",
        "forced": f"set by libraries.{key}",
    }
    return Choice("open", wanted[rule], rule)


def against(node: Node, release: str | None, offer: Solved) -> Choice:
    """Applies the same rules to a toolkit that is installed on the host."""
    if obstacle := _obstacle(node, release):
        return Choice("wheel", obstacle)
    is_toolkit = data.cuda().components[node.component or ""].kind == "toolkit"
    return _compare(node, "", "no-older" if is_toolkit else "same", release, offer)


def _obstacle(node: Node, release: str | None) -> str | None:
    """Returns why no system could stand in for this wheel, or None if one could."""
    major = re.search(r"-cu(\d+)$", node.name)
    if node.is_compiler:
        newer = release and numbers(node.version)[:2] > numbers(release)
        age = f", and {node.version} is newer than the toolkit's {release}" if newer else ""
        return f"packages call this compiler wheel's files by their paths{age}"
    if release is None:
        return "no wheel of the CUDA runtime says which release the environment is of"
    if (major[1] if major else "13") != release.split(".")[0]:
        return f"the wheel is not of CUDA {release}"
    if not node.offers:
        return "the wheel has no library"
    if node.facts.shim is None or node.facts.shim.other:
        return "the wheel holds more than libraries and headers"
    return None


def _compare(node: Node, key: str, rule: Rule, release: str | None, offer: Solved) -> Choice:
    name, version = node.component or "", node.version
    theirs = offer.versions.get(name)
    if theirs is None:
        obstacle = f"the system has no {name} for CUDA {release}"
    elif lacking := versioned(node.offers - offer.component_sonames[name]):
        obstacle = f"the system's {name} {theirs} has no {', '.join(lacking)}"
    else:
        older = numbers(theirs) < numbers(version)
        age = f"the system's {name} {theirs} is older than the wheel's {version}"
        if rule == "forced":
            return Choice("system", f"set by libraries.{key}", rule, age if older else None)
        if offer.cuda != release:
            return Choice("wheel", f"the system's toolkit is CUDA {offer.cuda}, not {release}")
        if rule == "same" and theirs != version:
            return Choice("wheel", f"the system has {theirs}, not the very version {version}")
        if older:
            return Choice("wheel", age)
        reason = (
            f"the system's {theirs} is of CUDA {release}, has the same sonames, "
            f"and is no older than the wheel's {version}"
        )
        return Choice("system", reason, rule)
    if rule == "forced":
        raise _refusal(key, obstacle)
    return Choice("wheel", obstacle)


def _refusal(key: str, obstacle: str) -> Gen2nixError:
    return Gen2nixError(f'libraries.{key} = "system" cannot work: {obstacle}. Set it to "auto".')


def check_keys(packages: Packages, linked: Iterable[str]) -> None:
    cuda, nodes, settings = data.cuda().components, packages.nodes, packages.settings
    libraries = {*linked, *(name for node in nodes.values() for name in node.offers)}
    known = {*cuda, *(name.removeprefix("cuda-") for name in cuda)}
    known |= {node.name for node in nodes.values() if node.component}
    known |= {name for library in libraries for name in setting_names(library)}
    for key in sorted(settings.libraries.keys() - known):
        raise Gen2nixError(
            f"libraries.{key} names no CUDA component and no library of this environment."
            + (suggestion(key, sorted(known)) or " `gen2nix why` lists them.")
        )
