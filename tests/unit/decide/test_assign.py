"""The rules of the decision, on facts alone."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import node, packages

from gen2nix.decide import entries, explain, needs
from gen2nix.decide.assign import assign
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import Deferred, Solved
from gen2nix.model.packages import reachable
from gen2nix.model.settings import Rules


def run(nodes, offer=None, dependencies=None, **settings):
    given = packages(nodes, dependencies, **settings)
    return assign(given, needs.find(given), offer or Deferred({}))


RUNTIME = node("nvidia-cuda-runtime", {"libcudart.so.13": []}, "13.0.96")
CUBLAS = node("nvidia-cublas", {"libcublas.so.13": [], "libhelper.so": []}, "13.1.0.3")


def toolkit(version="13.1.0.3", soname="libcublas.so.13", release="13.0"):
    return Solved({}, release, {"cublas": version}, {"cublas": frozenset([soname])})


@pytest.mark.parametrize(
    ("offer", "setting", "supplier", "words"),
    [
        (toolkit(), "auto", "system", "no older"),
        (toolkit("13.1.10.0"), "auto", "system", "no older"),
        (toolkit("13.0.0.19"), "auto", "wheel", "older than"),
        (toolkit(soname="libcublas.so.14"), "auto", "wheel", "has no libcublas.so.13"),
        (toolkit(release="13.1"), "auto", "wheel", "CUDA 13.1, not 13.0"),
        (Solved(), "auto", "wheel", "has no cublas"),
        (toolkit(), "wheel", "wheel", "libraries.cublas"),
        (toolkit("13.0.0.19"), "system", "system", "libraries.cublas"),
    ],
)
def test_a_toolkit_component(offer, setting, supplier, words):
    choice = run([RUNTIME, CUBLAS], offer, libraries={"cublas": setting}).components[CUBLAS.id]
    assert choice.supplier == supplier
    assert words in choice.reason
    assert bool(choice.warning) == (setting == "system")


@pytest.mark.parametrize(
    ("libraries", "words"),
    [
        ({"cublas": "system"}, "cannot work: .* has no libcublas.so.13"),
        ({"cublass": "wheel"}, "Did you mean 'cublas'"),
    ],
)
def test_a_choice_that_cannot_work_is_an_error(libraries, words):
    with pytest.raises(Gen2nixError, match=words):
        run([RUNTIME, CUBLAS], toolkit(soname="libcublas.so.14"), libraries=libraries)


def test_the_release_is_that_of_the_runtime_which_torch_links():
    old = node("nvidia-cuda-runtime-cu12", {"libcudart.so.12": []}, "12.8.90")
    decision = run(
        [RUNTIME, old, CUBLAS, node("torch", {"libtorch.so": ["libcudart.so.12"]})], toolkit()
    )
    assert decision.cuda == "12.8"
    assert decision.components[CUBLAS.id].reason == "the wheel is not of CUDA 12.8"


def test_without_wheels_the_system_supplies_cuda():
    decision = run([node("a", {"_a.abi3.so": ["libcublas.so.12", "libcuda.so.1"]})])
    assert (decision.cuda, decision.system_libraries()) == ("12.8", {"libcublas.so.12"})
    assert decision.links["a"].supplies["libcuda.so.1"].supplier == "driver"


@given(st.sets(st.sampled_from(["user", "dependency", "another"])), st.randoms())
def test_own_wheel_then_dependency_then_any_wheel_then_system(holders, random):
    library = {"libgomp.so.1": []}
    nodes = [node(name, library if name in holders else {}) for name in ("dependency", "another")]
    nodes.append(
        node("user", {"_u.abi3.so": ["libgomp.so.1"]} | (library if "user" in holders else {}))
    )
    random.shuffle(nodes)
    edges = {"user": {"between"}, "between": {"dependency"}}
    supply = run(nodes, dependencies=edges).links["user"].supplies["libgomp.so.1"]
    assert supply.package == next(
        (n for n in ("user", "dependency", "another") if n in holders), None
    )


def test_one_wheels_libstdcxx_does_not_serve_the_others():
    nodes = [node("a", {"libstdc++.so.6": []}), node("b", {"_b.abi3.so": ["libstdc++.so.6"]})]
    assert run(nodes).links["b"].system_libraries() == ["libstdc++.so.6"]


@pytest.mark.parametrize(
    ("files", "optional"),
    [
        ({"_a.abi3.so": [], "libextra.so": ["libno.so"]}, ["a/libextra.so"]),
        ({"libv_cpu.so": [], "libv_rocm.so": ["libno.so"]}, ["a/libv_rocm.so"]),
        ({"_a.abi3.so": [], "x/_a.abi3.so": ["libmpi.so.40"]}, ["a/x/_a.abi3.so"]),
        ({"_a.abi3.so": [], "_b.abi3.so": ["libno.so"]}, None),
        ({"_a.abi3.so": ["libcore.so"], "libcore.so": ["libno.so"]}, None),
        ({"libone.so": [], "libtwo.so": ["libno.so"]}, None),
    ],
)
def test_what_counts_as_an_optional_plugin(files, optional):
    if optional:
        assert list(run([node("a", files)]).links["a"].plugins) == optional
    else:
        with pytest.raises(Gen2nixError, match=r"needs libno\.so"):
            run([node("a", files)])


@given(st.dictionaries(st.sampled_from("abcdef"), st.sets(st.sampled_from("abcdef"))))
def test_no_cycle_is_left_once_each_is_joined(links):
    groups = entries.find_cycles(links)
    leader = {member: group[0] for group in groups for member in group}
    joined = {}
    for package, others in links.items():
        own = leader.get(package, package)
        joined.setdefault(own, set()).update({leader.get(other, other) for other in others} - {own})
    assert not [a for a in joined for b in joined[a] if a in reachable(b, joined)]
    assert all(b in reachable(a, links) for group in groups for a in group for b in group if a != b)


def test_a_misspelt_key_of_libraries_fails_before_any_system_is_asked():
    with pytest.raises(Gen2nixError, match="Did you mean 'cublas'"):
        needs.find(packages([RUNTIME, CUBLAS], libraries={"cublass": "wheel"}))


def lacking(rules=None, files=None, **facts):
    """Returns what a package goes without on a system that has nothing, and the rows of `why`."""
    user = replace(node("a", files or {}, **facts), rules=Rules(**rules or {}))
    decision = run([user], Solved(absences={"libportaudio.so.2": "it is gone"}))
    rows = explain.library_rows(packages([user]), decision)
    unmet = [(it.name, it.is_settled) for it in decision.unmet]
    return unmet, {row.library: row.reason for row in rows if row.supplier == "none"}


PLUGIN = {"_a.abi3.so": [], "plugins/libsound.so": ["libportaudio.so.2"]}


@pytest.mark.parametrize("user", [{"loads": ("libportaudio.so",)}, {"files": PLUGIN}])
def test_an_optional_need_that_the_system_lacks_is_told_until_it_is_settled(user):
    name = "libportaudio.so.2"
    assert lacking(**user) == ([(name, False)], {name: "it is gone"})
    assert lacking({"ignore-missing": ["libportaudio*"]}, **user) == (
        [(name, True)],
        {name: "it is gone, and ignore-missing names it"},
    )


def test_why_shows_what_no_system_was_asked_for():
    ignored = lacking({"ignore-missing": ["libno.so"]}, {"_a.abi3.so": ["libno.so"]})
    assert ignored == ([], {"libno.so": "ignore-missing names it"})
    unmet, rows = lacking(loads=("libtbb.so.12",))
    assert (unmet, "only system-libraries brings in" in rows["libtbb.so.12"]) == ([], True)


@given(st.sets(st.sampled_from(["libpq.so.5", "libxml2.so.2", "libxml2.so.16", "libnuma.so.1"])))
def test_each_opened_library_is_either_supplied_or_told(offered):
    user = node("a", {}, loads=("libpq.so", "libxml2.so", "libnuma.so.1"))
    decision = run([user], Solved(dict.fromkeys(offered, "libraries")))
    supplied, told = list(decision.links["a"].loads), [it.name for it in decision.unmet]
    assert set(supplied) <= offered and offered.isdisjoint(told)
    assert sorted(it.partition(".")[0] for it in supplied + told) == ["libnuma", "libpq", "libxml2"]


def versions(name, *majors):
    return node(name, {f"libcore{it}.so": [f"libavcodec.so.{it}"] for it in majors})


@given(st.lists(st.sets(st.sampled_from([1, 58, 60, 61, 62]), min_size=1), min_size=1, max_size=3))
def test_wheels_with_a_file_for_each_version_agree_on_one(choices):
    nodes = [versions(f"p{number}", 2, 60, *it) for number, it in enumerate(choices)]
    shared = set.intersection(*({60, *it} for it in choices))
    assert run(nodes).system_libraries() == {f"libavcodec.so.{max(shared)}"}


def test_without_passes_a_version_over():
    both = replace(versions("a", 61, 62), rules=Rules(without=["ffmpeg-8"]))
    assert run([both]).system_libraries() == {"libavcodec.so.61"}


@pytest.mark.parametrize(
    ("files", "without", "renderer", "driver"),
    [
        ({"_a.abi3.so": ["libGL.so.1"]}, [], {"mesa"}, True),
        ({"_a.abi3.so": ["libGL.so.1"]}, ["mesa"], set(), True),
        ({"_a.abi3.so": ["libvulkan.so.1"]}, [], {"lavapipe"}, True),
        ({"libQt5Gui-0123abcd.so.5": ["libGL.so.1"]}, [], set(), False),
        ({"plugins/libqxcb.so": ["libGL.so.1"]}, [], set(), False),
        ({"libodbc-0123abcd.so.2": []}, [], set(), True),
    ],
)
def test_only_a_package_that_renders_gets_a_renderer(files, without, renderer, driver):
    decision = run([replace(node("a", files), rules=Rules(without=without))])
    links = decision.links["a"]
    assert (set(links.loads), bool(links.host_drivers), links.driver) == (renderer, driver, False)


def test_without_is_obeyed_or_refused_for_a_library_that_a_file_links():
    def declining(files, **rules):
        return run([replace(node("a", files), rules=Rules(without=["libGL*"], **rules))])

    plugin = declining({"_a.abi3.so": [], "plugins/libqxcb.so": ["libGL.so.1"]})
    assert plugin.system_libraries() == set()
    with pytest.raises(Gen2nixError, match=r"needs libGL\.so\.1, which `without` names"):
        declining({"_a.abi3.so": ["libGL.so.1"]})
    ignoring = declining({"_a.abi3.so": ["libGL.so.1"]}, **{"ignore-missing": ["libGL*"]})
    assert ignoring.system_libraries() == set()
