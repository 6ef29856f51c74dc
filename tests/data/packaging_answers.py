"""Prints packaging_answers.txt: what pip's own library says of versions and bounds.

After a comment, one line lists versions in order, with `=` between equal ones. Each later line is a bound, a tab, and
a digit for each of those versions: 1 if it meets the bound.
"""

import packaging
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

RELEASES: list[str] = ["0", "1", "1.9", "1.10", "1.17", "1.17.0", "1.17.1", "1.17.0.1", "1.18", "2", "20.08", "1!0.5"]
SUFFIXES: list[str] = [
    "", ".dev0", ".dev3", "a1", "b2.post1", "rc1", "rc1.dev2", "rc2", ".post0", ".post2", ".post2.dev1",
    "+cu12", "+7", "rc1+cu12", ".post2+a.1",
]
OPERATORS: list[str] = ["==", "!=", "<=", ">=", "<", ">", "~=", "==="]


def bounds() -> list[str]:
    edges = [release + suffix for release in ["1", "1.17", "1.17.0"] for suffix in SUFFIXES] + RELEASES
    plain = [operator + edge for operator in OPERATORS for edge in edges]
    wild = [operator + release + ".*" for operator in ["==", "!="] for release in RELEASES]
    return list(dict.fromkeys(plain + wild + [">=1.9,<2", ">1,!=1.17.*", "~=1.17.0,!=1.17.1"]))


def main() -> None:
    versions = sorted(Version(release + suffix) for release in RELEASES for suffix in SUFFIXES)
    print(f"# Made by packaging_answers.py with packaging {packaging.__version__}")
    joints = [""] + ["=" if low == high else " " for low, high in zip(versions, versions[1:])]
    print("".join(joint + str(version) for joint, version in zip(joints, versions)))
    for bound in bounds():
        try:
            specifier = SpecifierSet(bound)
        except InvalidSpecifier:
            print(f"{bound}\tinvalid")
        else:
            print(bound + "\t" + "".join(str(int(specifier.contains(v, prereleases=True))) for v in versions))


if __name__ == "__main__":
    main()
