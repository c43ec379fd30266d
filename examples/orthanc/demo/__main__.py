"""Runs the demonstration until it is interrupted, and then deletes its data."""

import argparse
import os
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from .cohort import PATIENTS, simulate_cohort, train_model
from .gateway import serve, viewer_path
from .phantom import demonstration
from .server import LOOPBACK, USER, Orthanc
from .study import SETTINGS, make_study


def restart_in_private_network(port: int) -> NoReturn:
    """A socket stays in the network where it was opened, so this one is all that can be reached from outside."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        sys.exit(f"Port {port} cannot be used ({error}); choose another with --port.")
    listener.set_inheritable(True)
    isolated = str(Path(__file__).parent.parent / "isolated.sh")
    os.execv(isolated, [isolated, sys.executable, "-m", "demo", f"--listener={listener.fileno()}"])


def run(listener: socket.socket, folder: Path) -> None:
    print(f"Training on {PATIENTS} simulated patients...", flush=True)
    model = train_model(simulate_cohort(folder), folder / "synthetic.model")
    study = make_study(demonstration())
    with Orthanc(folder, StableAge=5, Roirisk=SETTINGS | {"Model": str(model), "Automatic": True}) as orthanc:
        study_id = orthanc.upload(study.instances())["ParentStudy"]
        answer = orthanc.call("POST", f"/studies/{study_id}/roirisk")
        print("\nThe study is synthetic, made from the class means of Wang et al. (2015). No patient is behind it.")
        for roi in answer["rois"]:
            print(f"  {roi['name']}  risk {100 * roi['risk']:6.2f} %  {roi['label']}")
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        print(f"\nOHIF:      {address}{viewer_path(orthanc, answer['report']['id'])}")
        print(f"Explorer:  {address}/orthanc/app/explorer.html#study?uuid={study_id}")
        print(f"User:      {USER}\nPassword:  {orthanc.password}\n\nCtrl-C stops it and deletes its data.", flush=True)
        serve(listener, orthanc)


def main() -> None:
    parser = argparse.ArgumentParser(prog="demo.sh", description=__doc__)
    parser.add_argument("--port", type=int, default=3000, help=f"the port on {LOOPBACK} (default: 3000)")
    parser.add_argument("--listener", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.listener is None:
        restart_in_private_network(arguments.port)
    for stop in signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="roirisk-demo-") as folder:
        run(socket.socket(fileno=arguments.listener), Path(folder))


main()
