"""What every process of ours does first."""

import ctypes
import gc
import sys

from evotab.errors import UserError


def collect_garbage_rarely() -> None:
    """Loading a large library makes many objects and no garbage, so looking only costs time."""
    gc.set_threshold(200_000)


def require_cpp_runtime() -> None:
    """TensorFlow and Numba need Microsoft's, which comes with neither Windows nor Python."""
    if sys.platform == "win32":
        for library in ("msvcp140.dll", "msvcp140_1.dll"):
            try:
                ctypes.WinDLL(library)
            except OSError:
                raise UserError(
                    f"Microsoft's Visual C++ runtime is missing ({library}). Install it from "
                    "https://aka.ms/vs/17/release/vc_redist.x64.exe and run the same command again."
                ) from None
