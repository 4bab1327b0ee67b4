import pytest

from gen2nix.extras.sbom_components import SbomComponent


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([""], None),
        (
            ["BSD License", "MIT"],
            [{"license": {"name": "BSD License"}}, {"license": {"name": "MIT"}}],
        ),
        (["mit", "BSD-2-Clause"], [{"expression": "(MIT) AND (BSD-2-Clause)"}]),
    ],
)
def test_licences_are_an_expression_only_if_spdx_knows_them(texts, expected):
    component = SbomComponent("a", "1", "pkg:generic/a@1", licences=texts)
    assert component.plain().get("licenses") == expected
