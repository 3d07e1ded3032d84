#!/usr/bin/env bash
# Prints every text of the window, the command line and the engine as a gettext template.
set -euo pipefail
cd "$(dirname "$0")/../.."
find app widgets core plugins -name '*.cpp' -o -name '*.h' | sort |
    xgettext --files-from=- --output=- --language=C++ --qt --from-code=UTF-8 \
        --keyword= --keyword=tr --keyword=phrase --keyword=translated --keyword=stepKey \
 --package-name=Understudy
