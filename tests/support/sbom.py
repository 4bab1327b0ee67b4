"""What holds for every SBOM."""

import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from support.project import closure


def properties(component, name):
    entries = component.get("properties", ())
    return [entry["value"] for entry in entries if entry["name"] == f"gen2nix:{name}"]


class SbomDocument:
    def __init__(self, project, environment, *arguments):
        """Checks the schema, the references, and that no path of the closure goes unnamed."""
        self.text = project.gen2nix("sbom", *arguments).stdout
        assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(self.text) is None
        document = json.loads(self.text)
        self.components = document["components"]

        self.root = document["metadata"]["component"]

        store_paths = set()
        for component in self.components:
            assert "components" not in component  # Trivy would not read these.
            assert PackageURL.from_string(component["purl"]).name
            store_paths.update(properties(component, "store-path"))
        assert len({component["bom-ref"] for component in self.components}) == len(self.components)
        assert set(closure(environment)) - store_paths == {str(environment)}

        names = {component["bom-ref"]: component["name"] for component in self.components}
        self._needs = {}
        for entry in document["dependencies"]:
            self._needs[entry["ref"]] = {names[reference] for reference in entry["dependsOn"]}

    def __getitem__(self, name):
        (match,) = [component for component in self.components if component["name"] == name]
        return match

    def __contains__(self, name):
        return any(component["name"] == name for component in self.components)

    def needs(self, name):
        return self._needs[self[name]["bom-ref"]]
