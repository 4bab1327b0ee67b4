"""Whether the system or the wheel supplies each CUDA component."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from gen2nix import knowledge
from gen2nix.decide.inputs import Node, Offer
from gen2nix.errors import Gen2nixError
from gen2nix.programs.process import numbers
from gen2nix.settings import Environment

Rule = Literal["no-older", "same", "forced"]


@dataclass(frozen=True)
class Choice:
    """With a rule and no offer to hold it against, the choice is still open."""

    supplier: Literal["system", "wheel", "open"]
    reason: str
    rule: Rule | None = None
    warning: str | None = None


def release_of(nodes: Iterable[Node]) -> str | None:
    """That of the runtime which torch links, or else of the newest runtime wheel."""
    listed = list(nodes)
    torch = [node for node in listed if node.package.name == "torch"]
    linked = {need for node in torch for file in node.facts.elf for need in file.needs}
    runtimes = [
        (bool(node.offers & linked), numbers(node.package.version or ""))
        for node in listed
        if node.component == "cuda-runtime" and node.offers
    ]
    return ".".join(map(str, max(runtimes)[1][:2])) if runtimes else None


def versioned(sonames: Iterable[str]) -> list[str]:
    """The libraries that others can link. The rest are a component's private helpers."""
    return sorted(name for name in sonames if re.search(r"\.so\.\d", name))


def setting_for(node: Node, settings: Environment) -> tuple[str, str]:
    """The key and value of `libraries` that apply: by component, by wheel or by library."""
    component = node.component or ""
    keys = [component, component.removeprefix("cuda-"), node.package.name]
    keys += [name for library in sorted(node.offers) for name in setting_names(library)]
    key = next((key for key in keys if settings.libraries.get(key, "auto") != "auto"), component)
    return key, settings.libraries.get(key, "auto")


def setting_names(library: str) -> list[str]:
    stem = library.partition(".so")[0]
    return [library, stem, stem.removeprefix("lib")]


def choose(node: Node, release: str | None, settings: Environment, offer: Offer | None) -> Choice:
    key, setting = setting_for(node, settings)
    name = node.component or ""
    component = knowledge.cuda().components[name]
    if setting == "wheel":
        return Choice("wheel", f"set by libraries.{key}")
    obstacle = _obstacle(node, release)
    if obstacle and setting == "system":
        raise _refusal(key, obstacle)

    rule: Rule = "no-older" if component.kind == "toolkit" else "same"
    version = node.package.version or ""
    if setting == "system":
        rule = "forced"
    elif component.kind == "separate" and settings.system == "pinned":
        reason = f"only that very version, {version}, would do, and the pinned toolkit has none"
        return Choice("wheel", reason)
    elif component.built_from_source:
        return Choice(
            "wheel", f"nixpkgs would build it from source; libraries.{key} can ask for that"
        )
    if obstacle:
        return Choice("wheel", obstacle)
    if offer is None:
        wanted = {
            "no-older": f"nixpkgs' if that is of CUDA {release} and no older than {version}",
            "same": f"nixpkgs' if that is the very version {version}",
            "forced": f"set by libraries.{key}",
        }
        return Choice("open", wanted[rule], rule)
    return _compare(node, key, rule, release, offer)


def against(node: Node, release: str | None, offer: Offer) -> Choice:
    """The same rules, for a toolkit that is not ours."""
    if obstacle := _obstacle(node, release):
        return Choice("wheel", obstacle)
    is_toolkit = knowledge.cuda().components[node.component or ""].kind == "toolkit"
    return _compare(node, "", "no-older" if is_toolkit else "same", release, offer)


def _obstacle(node: Node, release: str | None) -> str | None:
    """Why no system could stand in for this wheel."""
    major = re.search(r"-cu(\d+)$", node.package.name)
    if node.is_compiler:
        version = node.package.version or ""
        newer = release and numbers(version)[:2] > numbers(release)
        age = f", and {version} is newer than the toolkit's {release}" if newer else ""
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


def _compare(node: Node, key: str, rule: Rule, release: str | None, offer: Offer) -> Choice:
    name, version = node.component or "", node.package.version or ""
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
