"""Failures in the form that PyTorch's own operators raise."""

import re

from opforge import errors


class OpError(errors.Error, RuntimeError):
    """An op failed, or refused its arguments. `code` is the failure's status code."""

    __module__ = "opforge.torch"


def translated(error: errors.Error) -> errors.Error:
    if isinstance(error, OpError):
        return error
    message = re.sub(r"\.astype\('(\w+)'\), or opforge\.ops\.cast$", r".to(torch.\1)", str(error))
    result = OpError(message)
    vars(result)["code"] = error.code
    return result
