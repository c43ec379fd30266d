# Installs Sight Viewer, builds the module and simulates a study. demo.sh and test source it at the project's root.
. examples/qt/prepare.sh
need_packages sightviewer libboost1.74-dev libdcmtk-dev libgl1-mesa-dri libqt5svg5 libxml2-dev
# Installed, the headers would bring 1.5 GB of other packages, so they are only unpacked.
if [ ! -d "$cache/headers" ]; then
  (cd "$scratch" && quietly apt-get download -o APT::Sandbox::User="$(id -un)" libsight-dev)
  dpkg-deb --extract "$scratch"/libsight-dev*.deb "$scratch/headers"
  mv "$scratch/headers" "$cache"
fi
build sight -DSIGHT_INCLUDE_DIR="$cache/headers/usr/include/sight"
simulate
