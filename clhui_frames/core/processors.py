"""What to compile for, if the code is to run on other machines too."""

import platform

# NumPy and Polars need SSE 4.2 and POPCNT on x86-64, so every machine that can run them has those.
ANY_PROCESSOR = "x86-64-v2" if platform.machine().lower() in ("x86_64", "amd64") else "generic"
