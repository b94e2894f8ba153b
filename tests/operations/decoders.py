"""Decoders that misbehave, for the child process to import."""

import os
import sys

from engine import InputError


def whose(data, name):
    print("noise on standard output")
    return os.getpid(), data, "django" in sys.modules


def refuse(data, name):
    raise InputError(f"{name} is wrong.")


def crash(data, name):
    os.abort()


def spin(data, name):
    return sum(range(10**15))  # never lets go of the interpreter's lock


def swell(data, name):
    return len(bytearray(2 * 10**9))
