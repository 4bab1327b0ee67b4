"""What holds for every bill of materials."""

import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from support.project import closure


def properties(component, name):
    return [
        it["value"] for it in component.get("properties", ()) if it["name"] == f"gen2nix:{name}"
    ]


class Bill:
    def __init__(self, project, environment, *arguments):
        """Checks the schema, the references, and that no path of the closure goes unnamed."""
        self.text = project.gen2nix("sbom", *arguments).stdout
        assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(self.text) is None
        document = json.loads(self.text)
        self.components = document["components"]
        names = {it["bom-ref"]: it["name"] for it in self.components}
        parts = [part for it in self.components for part in it.get("components", ())]
        everything = [*self.components, *parts]
        assert len({it["bom-ref"] for it in everything}) == len(everything)
        assert all(PackageURL.from_string(it["purl"]).name for it in everything)
        self._needs = {
            it["ref"]: {names[other] for other in it["dependsOn"]}
            for it in document["dependencies"]
        }
        named = {path for it in self.components for path in properties(it, "store-path")}
        assert set(closure(environment)) - named == {str(environment)}

    def __getitem__(self, name):
        (component,) = (it for it in self.components if it["name"] == name)
        return component

    def __contains__(self, name):
        return any(it["name"] == name for it in self.components)

    def needs(self, name):
        return self._needs[self[name]["bom-ref"]]
