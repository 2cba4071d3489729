#!/usr/bin/env bash
# Installs Debian's Chromium and a Chinese font for the report's tests, and gettext to check PO files.
# Where it cannot, those tests are skipped.
set -euo pipefail

if command -v chromium >/dev/null && command -v msgfmt >/dev/null && [[ -n $(fc-list :lang=zh) ]]; then
    exit
elif [[ $EUID != 0 ]] || ! command -v apt-get >/dev/null; then
    echo "note: for all tests, install chromium, a Chinese font and gettext" >&2
    exit
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
    chromium gettext fontconfig fonts-wqy-microhei >/dev/null
