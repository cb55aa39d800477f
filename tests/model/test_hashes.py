"""hash_fields_with against hashlib, over the documented encoding."""

import hashlib
import random
import struct

import pytest

FIELDS = [None, "", " ", "7", "07", " a ", "é", "a\0b", "x" * 300, b"", b"7", 0, 7, -(2**63), 2**63 - 1]
FIELDS += [7.0, -0.0, 0.1, 1e18, 2.0**63, -(2.0**63), 5e-324, float("inf")]


def encode(field):
    if field is None:
        return b"\0"
    if isinstance(field, float) and not (field.is_integer() and -(2**63) <= field < 2**63):
        tag, payload = 2, struct.pack(">d", field)
    elif isinstance(field, bytes):
        tag, payload = 3, field
    else:
        tag, payload = 1, (field if isinstance(field, str) else str(int(field))).encode()
    return struct.pack(">BI", tag, len(payload)) + payload


def samples(fields):
    rng = random.Random(1)
    return [rng.choices(fields, k=rng.randint(1, 6)) for _ in range(300)]


def hashed(db, algorithm, fields):
    return db.execute(f"SELECT hash_fields_with(?{', ?' * len(fields)})", (algorithm, *fields)).fetchone()[0]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16be"])
@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha256", "sha512"])
def test_digests(db, algorithm, encoding):
    db.execute(f"PRAGMA encoding = '{encoding}'")
    for fields in samples(FIELDS):
        assert hashed(db, algorithm, fields) == hashlib.new(algorithm, b"".join(map(encode, fields))).digest(), fields


@pytest.mark.parametrize("algorithm", ["xxh128", "xxh64"])
def test_hashes_are_equal_when_encodings_are(db, algorithm):
    pairs = {(b"".join(map(encode, fields)), hashed(db, algorithm, fields)) for fields in samples(FIELDS)}
    assert len(pairs) == len({encoded for encoded, _ in pairs}) == len({digest for _, digest in pairs})


def test_compatible_hashes(db):
    for fields in samples([None, "", " ", " a b ", "Z-", "^^", -7, 2.5]):
        text = "-".join("_dbt_utils_surrogate_key_null_" if it is None else str(it) for it in fields)
        assert hashed(db, "dbt", fields) == hashlib.md5(text.encode()).hexdigest()
        parts = ["" if it is None else str(it).strip(" ").upper() for it in fields]
        digest = hashlib.md5("||".join(part or "^^" for part in parts).encode()).digest()
        assert hashed(db, "automate_dv", fields) == (digest if any(parts) else None)
