import sys

import made
import member
import pure
import user


def main():
    print(user.value, made.value, member.text, pure.version, *sys.argv[1:])
