#!/usr/bin/env bash
# Install Windows' Python and the locked Windows wheels under Debian's Wine, all in the given folder.
# Its bin/python then runs that Python. It needs micromamba and uv, and root if Wine is missing.
# Running it again only brings the packages into line with uv.lock.
set -euo pipefail
folder=$(realpath -m "${1:?usage: set-up-wine.sh FOLDER}")
project=$(realpath "$(dirname "$0")/../..")
uv=${UV:-uv}

if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-ld >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends \
    wine wine64 binutils-mingw-w64-x86-64
fi

export WINEPREFIX=$folder/prefix WINEDEBUG=-all
python=$WINEPREFIX/drive_c/python
mkdir -p "$folder/bin"

if [ ! -x "$folder/bin/python" ]; then
  WINEDLLOVERRIDES="mscoree,mshtml=" wine winecfg -v win10
  micromamba create --quiet --yes --prefix "$python" --platform win-64 \
    --override-channels --channel conda-forge python=3.11 ucrt vc14_runtime

  # Wheels built with Rust take their random numbers from this library, which Wine 8 lacks.
  printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/prng.def"
  x86_64-w64-mingw32-as -o "$folder/empty.o" /dev/null
  x86_64-w64-mingw32-ld --shared --entry 0 "$folder/empty.o" "$folder/prng.def" \
    -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"

  # Microsoft's own C and C++ runtimes, which came with Python, go before Wine's.
  runtimes=ucrtbase,msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1,vcomp140,concrt140
  cat >"$folder/bin/python" <<LAUNCHER
#!/usr/bin/env bash
export WINEPREFIX=${WINEPREFIX@Q} WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEPATH='C:\\python;C:\\python\\Library\\bin'
export WINEDLLOVERRIDES="$runtimes=n,b;\${WINEDLLOVERRIDES:-}"
exec wine 'C:\\python\\python.exe' "\$@"
LAUNCHER
  chmod +x "$folder/bin/python"
fi

"$uv" export --quiet --frozen --project "$project" --no-emit-project --output-file "$folder/locked.txt"
"$uv" pip install --quiet --no-deps --compile-bytecode --requirements "$folder/locked.txt" \
  --python 3.11 --python-platform x86_64-pc-windows-msvc --target "$python/Lib/site-packages"
# evotab itself is read from the checkout, which Wine shows on drive Z:.
"$uv" pip install --quiet --no-deps --editable "$project" --python 3.11 --target "$python/Lib/site-packages"
echo "Z:$project/src" >"$python/Lib/site-packages/source.pth"
