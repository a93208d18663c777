"""Packs the extension with gpuprof's version: make_vsix.py FOLDER. Prints the file's path.

A .vsix is a zip file with two XML files beside the extension. This one has no dependencies to
bundle, so packing it needs neither vsce nor Node.
"""

import json
import re
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent

CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".md" ContentType="text/markdown"/>
  <Default Extension=".txt" ContentType="text/plain"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""

MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description xml:space="preserve">{description}</Description>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="{engines[vscode]}"/>
      <Property Id="Microsoft.VisualStudio.Code.ExtensionKind" Value="{extensionKind[0]}"/>
    </Properties>
    <License>extension/LICENSE.txt</License>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"
           Addressable="true"/>
  </Assets>
</PackageManifest>
"""


def main(folder: Path) -> None:
    header = (PROJECT / "include/gpuprof/version.h").read_text()
    package = json.loads((HERE / "package.json").read_text())
    package["version"] = ".".join(re.findall(r"define GPUPROF_VERSION_[A-Z]+ (\d+)", header))
    manifest = MANIFEST.format_map({**package, "description": escape(package["description"])})

    path = folder / f"gpuprof-{package['version']}.vsix"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as vsix:
        vsix.writestr("[Content_Types].xml", CONTENT_TYPES)
        vsix.writestr("extension.vsixmanifest", manifest)
        vsix.writestr("extension/package.json", json.dumps(package, indent=2))
        vsix.write(PROJECT / "LICENSE", "extension/LICENSE.txt")
        for file in [HERE / "README.md", *sorted(HERE.glob("src/*.js"))]:
            vsix.write(file, f"extension/{file.relative_to(HERE)}")
    print(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
