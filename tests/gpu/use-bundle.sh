# Sourced at the root: `use_bundle FOLDER` points the compiler, the loader and Python at a bundle.

use_bundle() {
    local bundle library
    bundle=$(realpath "$1")

    for library in "$bundle"/indirect/*; do
        if ! /sbin/ldconfig -p | grep -F "${library##*/} " >/dev/null; then
            cp "$library" "$bundle/lib"
        fi
    done
    export CPPFLAGS="-isystem $bundle/include ${CPPFLAGS-}"
    export LDFLAGS="-L$bundle/lib -Wl,-rpath-link,$bundle/lib ${LDFLAGS-}"
    export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

    if ! tests/python tools -c 'import jsonschema' 2>/dev/null; then
        tests/python tools -m pip install --quiet --upgrade --no-index \
            --find-links "$bundle/wheels" --target "$bundle/python" jsonschema || return
        export PYTHONPATH=$bundle/python${PYTHONPATH:+:$PYTHONPATH}
    fi
}
