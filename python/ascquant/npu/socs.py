import re

from ..dtypes import listing
from ..errors import UnsupportedError

# The names that aclrtGetSocName gives. "Ascend910B" with no digit is a first-generation 910.
DEVICE_NAMES = {
    "ascend950": "Ascend950",
    "ascend910b": r"Ascend910B\d",
    "ascend910_93": "Ascend910_93",
    "ascend310p": "Ascend310P",
}


def soc_of(device_name: str) -> str:
    for soc, pattern in DEVICE_NAMES.items():
        if re.match(pattern, device_name):
            return soc
    raise UnsupportedError(f"the device is an {device_name}; it must be an {listing(list(DEVICE_NAMES))}")
