"""Cuts abidw's description of the library down to what a C host can see, from standard input to standard output.

That is each exported function and the types of its parameters. A host holds only pointers to our structs, so their
members are left out, as are Rust's modules.
"""

import sys
import xml.etree.ElementTree as ET

corpus = ET.parse(sys.stdin.buffer).getroot()
all_types = {element.attrib["id"]: element for element in corpus.iter() if "id" in element.attrib}
public_types: dict[str, ET.Element] = {}


def publish(type_id: str) -> str:
    """Keeps a type, under an identifier that does not change from build to build."""
    source = all_types[type_id]
    if source.tag == "pointer-type-def":
        target = publish(source.attrib["type-id"])
        name, attributes = target + "*", {"type-id": target, "size-in-bits": source.attrib["size-in-bits"]}
    elif source.tag == "type-decl":
        name, attributes = source.attrib["name"], source.attrib
    else:
        name = source.attrib["name"]
        source, attributes = ET.Element("class-decl"), {"name": name, "is-declaration-only": "yes"}
    public_types[name] = ET.Element(source.tag, attributes | {"id": name})
    return name


symbols = [symbol for symbol in corpus.iter("elf-symbol") if symbol.get("name") != "roirisk_test_panic"]
described = {function.get("elf-symbol-id"): function for function in corpus.iter("function-decl")}
# A KeyError here means that the library was built without debug information.
functions = [described[symbol.attrib["name"]] for symbol in symbols]
for function in functions:
    for part in function:
        part.attrib = {"type-id": publish(part.attrib["type-id"])}

public = ET.Element("abi-corpus", corpus.attrib)
ET.SubElement(public, "elf-function-symbols").extend(symbols)
unit = ET.SubElement(public, "abi-instr", {"address-size": "64", "path": "roirisk", "language": "LANG_C99"})
unit.extend([public_types[name] for name in sorted(public_types)] + functions)
ET.indent(public)
print(ET.tostring(public, encoding="unicode"))
