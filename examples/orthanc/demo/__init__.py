"""Orthanc, the plugin and OHIF on synthetic data. demo.sh starts it."""
