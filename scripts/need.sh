#!/bin/sh
# Fails unless these programs are on PATH, and gives the line that installs each missing one.
status=0
for program; do
    command -v "$program" >/dev/null && continue
    case "$program $(uname -s)" in
    "cargo "*) line="curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh" ;;
    "cc Darwin") line="xcode-select --install" ;;
    "cc "*) line="sudo apt-get install build-essential" ;;
    "npm Darwin") line="brew install node" ;;
    "java Darwin") line="brew install openjdk@17" ;;
    "java "*) line="sudo apt-get install default-jre-headless" ;;
    "python3 Linux") line="sudo apt-get install python3-venv" ;;
    *" Darwin") line="brew install $program" ;;
    *) line="sudo apt-get install $program" ;;
    esac
    echo "$program is not installed; install it with: $line" >&2
    status=1
done
exit $status
