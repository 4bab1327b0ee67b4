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
    """An open choice has a rule, which is yet to be applied to the provider's version."""

    supplier: Literal["system", "wheel", "open"]
    reason: str
    rule: Rule | None = None
    warning: str | None = None


def release_of(nodes: Iterable[Node]) -> str | None:
    """Returns the CUDA release of the runtime that torch links, or else of the newest one."""
    linked_by_torch: set[str] = set()
    runtimes = []
    for node in nodes:
        if node.name == "torch":
            linked_by_torch |= node.links
        if node.component == "cuda-runtime" and node.offers:
            runtimes.append(node)
    if not runtimes:
        return None
    runtimes_of_torch = [node for node in runtimes if node.offers & linked_by_torch]
    newest = max(numbers(node.version) for node in runtimes_of_torch or runtimes)
    return ".".join(map(str, newest[:2]))


def wheels_release(packages: Packages) -> str | None:
    return release_of(packages.environment) or release_of(packages.nodes.values())


def versioned(sonames: Iterable[str]) -> list[str]:
    """Returns the libraries that others can link. The rest are a component's private helpers."""
    return sorted(name for name in sonames if re.search(r"\.so\.\d", name))


def setting_for(node: Node, settings: Environment) -> tuple[str, str]:
    """Returns the key and value of `libraries` that apply by component, wheel or library."""
    component = node.component or ""
    keys = [component, component.removeprefix("cuda-"), node.name]
    for library in sorted(node.offers):
        keys += setting_names(library)
    key = first_forcing_key(keys, settings)
    if key is None:
        return component, "auto"
    return key, settings.libraries[key]


def first_forcing_key(keys: Iterable[str], settings: Environment) -> str | None:
    """Returns the first of the keys for which `libraries` forces a supplier."""
    for key in keys:
        if settings.libraries.get(key, "auto") != "auto":
            return key
    return None


def setting_names(library: str) -> list[str]:
    stem = library.partition(".so")[0]
    return [library, stem, stem.removeprefix("lib")]


def rules(packages: Packages) -> dict[str, Choice]:
    """Chooses for each of NVIDIA's wheels as far as that can be done without an offer."""
    release = wheels_release(packages)
    choices = {}
    for node in packages.nodes.values():
        if node.component and node.artifact.source == "wheel":
            choices[node.id] = _choose_without_offer(node, release, packages.settings)
    return choices


def choose(packages: Packages, offer: Offer) -> dict[str, Choice]:
    choices = rules(packages)
    release = wheels_release(packages)
    for package_id, choice in choices.items():
        if choice.rule and isinstance(offer, Solved):
            node = packages.nodes[package_id]
            key, _ = setting_for(node, packages.settings)
            choices[package_id] = _apply_rule(node, key, choice.rule, release, offer)
    return choices


def with_only_remote_metadata(packages: Packages, offer: Offer) -> list[Download]:
    """Returns the wheels that stay, though they were left unopened for the provider to replace."""
    unopened = [node for node in packages.nodes.values() if node.facts.is_remote_metadata]
    if not unopened:
        return []
    choices = choose(packages, offer)
    return downloads(node.artifact for node in unopened if choices[node.id].supplier != "system")


def as_supplied(package: str, facts: Facts, pins: Pins | None) -> Facts:
    """Gives a replaced wheel the kernels of the libraries that run in its place."""
    layer = pins.layers.get(data.component_of(package) or "") if pins else None
    if layer is None or layer.kernels is None:
        return facts
    return facts.model_copy(update={"elf": layer.kernels})


def _choose_without_offer(node: Node, release: str | None, settings: Environment) -> Choice:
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
    reasons = {
        "no-older": f"nixpkgs' if that is of CUDA {release} and no older than {version}",
        "same": f"nixpkgs' if that is the very version {version}",
        "forced": f"set by libraries.{key}",
    }
    return Choice("open", reasons[rule], rule)


def against(node: Node, release: str | None, offer: Solved) -> Choice:
    """Applies the same rules to a toolkit that is installed on the host."""
    if obstacle := _obstacle(node, release):
        return Choice("wheel", obstacle)
    is_toolkit = data.cuda().components[node.component or ""].kind == "toolkit"
    return _apply_rule(node, "", "no-older" if is_toolkit else "same", release, offer)


def _obstacle(node: Node, release: str | None) -> str | None:
    """Returns why no provider could replace this wheel, or None if one could."""
    if node.is_compiler:
        reason = "packages call this compiler wheel's files by their paths"
        if release and numbers(node.version)[:2] > numbers(release):
            reason += f", and {node.version} is newer than the toolkit's {release}"
        return reason
    if release is None:
        return "no wheel of the CUDA runtime says which release the environment is of"
    suffix = re.search(r"-cu(\d+)$", node.name)
    major = numbers(release)[0]
    is_of_release = int(suffix[1]) == major if suffix else major >= 13  # CUDA 13 dropped suffixes.
    if not is_of_release:
        return f"the wheel is not of CUDA {release}"
    if not node.offers:
        return "the wheel has no library"
    if node.facts.shim is None or node.facts.shim.other:
        return "the wheel holds more than libraries and headers"
    return None


def _apply_rule(node: Node, key: str, rule: Rule, release: str | None, offer: Solved) -> Choice:
    if obstacle := _lack_in_offer(node, release, offer):
        if rule == "forced":
            raise _refusal(key, obstacle)
        return Choice("wheel", obstacle)

    name = node.component or ""
    offered = offer.versions[name]
    too_old = None
    if numbers(offered) < numbers(node.version):
        too_old = f"the provider's {name} {offered} is older than the wheel's {node.version}"
    if rule == "forced":
        return Choice("system", f"set by libraries.{key}", rule, warning=too_old)
    if offer.cuda != release:
        return Choice("wheel", f"the provider's toolkit is CUDA {offer.cuda}, not {release}")
    if rule == "same" and offered != node.version:
        return Choice("wheel", f"the provider has {offered}, not the very version {node.version}")
    if too_old:
        return Choice("wheel", too_old)
    reason = (
        f"the provider's {offered} is of CUDA {release}, has the same sonames, "
        f"and is no older than the wheel's {node.version}"
    )
    return Choice("system", reason, rule)


def _lack_in_offer(node: Node, release: str | None, offer: Solved) -> str | None:
    """Says which of the wheel's libraries the offer lacks, or returns None if it has them all."""
    name = node.component or ""
    offered = offer.versions.get(name)
    if offered is None:
        return f"the provider has no {name} for CUDA {release}"
    if lacking := versioned(node.offers - offer.component_sonames[name]):
        return f"the provider's {name} {offered} has no {', '.join(lacking)}"
    return None


def _refusal(key: str, obstacle: str) -> Gen2nixError:
    return Gen2nixError(f'libraries.{key} = "system" cannot work: {obstacle}. Set it to "auto".')


def check_keys(packages: Packages, linked: Iterable[str]) -> None:
    """Refuses a key of `libraries` that names nothing in this environment."""
    valid_keys: set[str] = set()
    for component in data.cuda().components:
        valid_keys |= {component, component.removeprefix("cuda-")}
    libraries = set(linked)
    for node in packages.nodes.values():
        libraries |= node.offers
        if node.component:
            valid_keys.add(node.name)
    for library in libraries:
        valid_keys.update(setting_names(library))

    if invalid_keys := packages.settings.libraries.keys() - valid_keys:
        key = min(invalid_keys)
        advice = suggestion(key, sorted(valid_keys)) or " `gen2nix why` lists them."
        raise Gen2nixError(
            f"libraries.{key} names no CUDA component and no library of this environment.{advice}"
        )
