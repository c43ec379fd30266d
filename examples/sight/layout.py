"""Copies Sight Viewer's layout, which has no slot for a panel, and adds ours. Usage: layout.py SIGHT_VIEWER MODULES"""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

APPLICATION = "RoiriskViewer"
# Sight requires it of a configuration's elements.
ORDER = ["object", "service", "connect", "start", "update"]
# The axial view takes this share of the height, and the other views share the rest.
AXIAL_HEIGHT = 0.75


def find(within: Element, path: str) -> Element:
    found = within.find(path)
    if found is None:
        sys.exit(f"Sight Viewer's layout has no {path}; this module is for its release 21.1.")
    return found


def service(config: Element, uid: str, part: str = ".") -> Element:
    return find(config, f"service[@uid='{uid}']/{part}")


def parsed(xml: str) -> list[Element]:
    return list(ElementTree.fromstring(f"<all>{xml}</all>"))


def add_panel(config: Element) -> None:
    service(config, "containerView", "gui/layout").extend(parsed('<view proportion="0" minWidth="560" />'))
    service(config, "containerView", "registry").extend(parsed('<view sid="roirisk" start="true" />'))
    # The button that brings back Sight's own panels would lie over ours, so it moves to the toolbar.
    for part in "gui", "registry":
        service(config, "containerView", part).remove(service(config, "containerView", f"{part}/slideView"))
    for uid in "rightToolbarSliderView", "rightToolbarView":
        config.remove(service(config, uid))
    for uid in "hideParameterAct", "showParameterAct":
        service(config, uid, "slots").remove(service(config, uid, "slots/slot[2]"))
    # Sight's own ways of loading abort on a SEG, and on most pixel types. The panel's button replaces them.
    for part in "gui/layout", "registry":
        del service(config, "toolBarView", part)[:2]
    button = '<menuItem name="Landmarks and parameters" icon="sight::module::ui::flaticons/YellowLandmarks.svg" />'
    service(config, "toolBarView", "gui/layout")[:0] = parsed(button)
    service(config, "toolBarView", "registry")[:0] = parsed('<menuItem sid="showParameterAct" start="true" />')
    service(config, "containerView", "gui/layout/view[2]").attrib.update(visible="false", minWidth="380")
    find(config, "update[@uid='volumeManagerAct']").set("uid", "landmarksManagerAct")

    overlay = '<inout key="overlay" uid="overlay" /><inout key="ramp" uid="ramp" />'
    service(config, "ogreGenericSceneCfg").extend(parsed(overlay))
    config[:0] = parsed(f"""
        <object uid="overlay" type="sight::data::Image" />
        <object uid="ramp" type="sight::data::TransferFunction" />
        <service uid="roirisk" type="roirisk::viewer::SPanel" autoConnect="true">
            <inout key="image" uid="image" optional="true" />
            <inout key="window" uid="volumeTF" />
            <inout key="landmarks" uid="landmarks" />
            <inout key="series" uid="seriesDB" />
            {overlay}
        </service>""")


def start_on_slices(config: Element, scene: Element) -> None:
    """A lesion is read on slices, and volume rendering and finer filtering are slow without a graphics card."""
    selected = find(config, "connect[signal='extractSeriesSrv/imageSelected']")
    selected.remove(find(selected, "slot[.='volumeVisibilityAct/activate']"))
    service(scene, "volumeAdp", "config").set("visible", "false")
    for slices in scene.findall("service/config[@filtering]"):
        slices.set("filtering", "linear")
    config.extend(parsed('<update uid="negatoViewAct" />'))

    rest = {"height": str(1 - AXIAL_HEIGHT), "width": "0.5"}
    for view, size in ("axial", {"height": str(AXIAL_HEIGHT), "width": "1"}), ("sagittal", rest), ("frontal", rest):
        for layer in "Background", "Negato":
            service(scene, f"{view}{layer}ResizeViewportAdp", "config").attrib.update(size)
    service(scene, "mainView", "gui/slideView[2]").attrib.update(width="100%", vOffset=f"{1 - AXIAL_HEIGHT:.0%}")
    service(scene, "resizeOrientationMarkerViewportAdp", "config").attrib.update(hOffset="1", vOffset="1")


def add_overlay(extension: Element) -> None:
    find(extension, "parameters").extend(parsed('<param name="overlay" /><param name="ramp" />'))
    scene = find(extension, "config")
    service(scene, "genericSceneSrv", "scene").extend(parsed('<adaptor uid="overlayAdp" />'))
    scene[:0] = parsed("""
        <object uid="${overlay}" type="sight::data::Image" src="ref" />
        <object uid="${ramp}" type="sight::data::TransferFunction" src="ref" />
        <service uid="overlayAdp" type="sight::module::viz::scene3d::adaptor::SNegato2D" autoConnect="true">
            <inout key="image" uid="${overlay}" />
            <inout key="tf" uid="${ramp}" />
            <config layer="axialNegatoLayer" sliceIndex="axial" filtering="linear" tfAlpha="true" />
        </service>""")
    scene.extend(parsed('<start uid="overlayAdp" />'))


def main(stock: Path, modules: Path) -> None:
    plugin = ElementTree.parse(stock / "plugin.xml").getroot()
    scene = ElementTree.parse(stock / "configurations/OgreGenericScene.xml").getroot()
    plugin[list(plugin).index(find(plugin, "{*}include"))] = scene
    plugin.set("id", APPLICATION)
    plugin[:0] = parsed('<requirement id="roirisk::module::panel" />')
    config = find(plugin, "extension[id='SightViewer_AppCfg']/config")
    add_panel(config)
    add_overlay(scene)
    start_on_slices(config, find(scene, "config"))
    for each in config, find(scene, "config"):
        each[:] = sorted(each, key=lambda element: ORDER.index(element.tag))
    for name in plugin.findall("extension/id"):
        # Sight loads the stock application too, and an identifier must be unique.
        old, name.text = name.text, f"Roirisk{name.text}"
        for user in plugin.findall(f".//*[@id='{old}']"):
            user.set("id", name.text)

    profile = ElementTree.parse(stock / "profile.xml").getroot()
    find(profile, "activate/param[@id='config']").set("value", "RoiriskSightViewer_AppCfg")
    profile[:0] = parsed(f'<activate id="{APPLICATION}" />')
    for folder in APPLICATION, "module_panel":
        (modules / folder).mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(plugin).write(modules / APPLICATION / "plugin.xml")
    ElementTree.ElementTree(profile).write(modules / APPLICATION / "profile.xml")
    shutil.copy(Path(__file__).with_name("plugin.xml"), modules / "module_panel")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
