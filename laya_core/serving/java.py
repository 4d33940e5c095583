"""Find the Java that TorchServe needs. Run as a module, it installs the system's package where that is possible."""

import os
import re
import shutil
import subprocess
import sys

from laya_core.errors import SetupError

_MINIMUM = 17
_INSTALL = {
    "apt-get": "apt-get update && (apt-get install -y openjdk-17-jre-headless || apt-get install -y default-jre)",
    "dnf": "dnf install -y java-17-openjdk-headless || dnf install -y java-21-openjdk-headless",
    "yum": "yum install -y java-17-openjdk-headless",
    "zypper": "zypper install -y java-17-openjdk-headless",
    "pacman": "pacman -S --noconfirm jre17-openjdk-headless",
}


def _install_command() -> str | None:
    return next((command for manager, command in _INSTALL.items() if shutil.which(manager)), None)


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    for java in filter(None, (home and shutil.which("java", path=f"{home}/bin"), shutil.which("java"))):
        version = re.search(
            r'version "(\d+)', subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        )
        if version and int(version[1]) >= _MINIMUM:
            return java
    command = _install_command()
    advice = f"sudo sh -c '{command}'" if command else "brew install --cask temurin@17"
    raise SetupError(f"TorchServe needs Java {_MINIMUM} or later. Install it with:\n    {advice}")


def main() -> None:
    try:
        find_java()
    except SetupError:
        prefix = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
        if (command := _install_command()) and (not prefix or shutil.which("sudo")):
            subprocess.run([*prefix, "sh", "-c", command])
        try:
            find_java()
        except SetupError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
