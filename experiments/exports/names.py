"""Column names that both SPSS and Stata accept."""

import hashlib
import re

MAX_LENGTH = 32
SPSS_WORDS = "all and by eq ge gt le lt ne not or to with"
STATA_WORDS = """
    aggregate array boolean break byte case catch class colvector complex const continue default delegate delete do
    double else eltypedef end enum explicit export external float for friend function global goto if in inline int
    local long pragma protected quad rowvector short strl typedef typename using virtual
"""
RESERVED = re.compile("|".join([*SPSS_WORDS.split(), *STATA_WORDS.split(), r"str\d+"]))
# Lower case, since SPSS ignores case; single underscores, since a double one stands for a dot.
READABLE = re.compile(r"[a-z][a-z0-9]*(?:[_.][a-z0-9]+)*_?")


def short_name(name: str) -> str:
    """It depends on no other column, so a script keeps working when a later version adds questions."""
    if RESERVED.fullmatch(name):
        return f"{name}_"
    plain = name.replace(".", "__")
    if READABLE.fullmatch(name) and len(plain) <= MAX_LENGTH and not RESERVED.fullmatch(name.removesuffix("_")):
        return plain
    digest = "_" + hashlib.sha256(name.encode()).hexdigest()[:6]
    parts = [re.sub("[^a-z0-9]+", "_", part.lower()).strip("_") for part in name.split(".", 2)]
    parts[0] = parts[0] if parts[0][:1].isalpha() else f"v{parts[0]}"
    while len("__".join(parts) + digest) > MAX_LENGTH:
        longest = parts.index(max(parts, key=len))
        parts[longest] = parts[longest][:-1]
    return "__".join(part.rstrip("_") for part in parts) + digest
