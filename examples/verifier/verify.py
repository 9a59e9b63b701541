#!/usr/bin/env python3
"""Checks a log or an evidence file by docs/format.md, with none of Usher's code.

    verify.py KEY evidence.zip
    verify.py KEY log.db CHECKPOINT...

It needs only Python 3. With the package cryptography, it also opens an evidence file's sealed parts. It is written to
be read beside the format, so it holds everything in memory, and takes keys and checkpoints only as Usher prints them.
"""
import base64
import hashlib
import hmac
import json
import pathlib
import sqlite3
import sys
import zipfile


def require(holds, message):
    if not holds:
        sys.exit("FAILED: " + message)


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


# Ed25519, by the equations of RFC 8032. A point is (x, y, z), which stands for (x/z, y/z).
P = 2**255 - 19
ORDER = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P


def add(p, q):
    z, xx, yy = p[2] * q[2] % P, p[0] * q[0] % P, p[1] * q[1] % P
    below, above = (z * z - D * xx * yy) % P, (z * z + D * xx * yy) % P
    return z * below * (p[0] * q[1] + p[1] * q[0]) % P, z * above * (xx + yy) % P, below * above % P


def times(n, point):
    total = (0, 1, 1)
    for bit in bin(n)[2:]:
        total = add(total, total)
        if bit == "1":
            total = add(total, point)
    return total


def point(encoded):
    sign, y = divmod(int.from_bytes(encoded, "little"), 2**255)
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    x = pow(square, (P + 3) // 8, P)
    if x * x % P != square:
        x = x * pow(2, (P - 1) // 4, P) % P
    require(y < P and x * x % P == square, "a signature or a key is not on the curve")
    return (x if x % 2 == sign else P - x), y, 1


def signs(public, text, signature):
    base = point((4 * pow(5, -1, P) % P).to_bytes(32, "little"))
    s = int.from_bytes(signature[32:], "little")
    k = int.from_bytes(hashlib.sha512(signature[:32] + public + text).digest(), "little") % ORDER
    left, right = times(s, base), add(point(signature[:32]), times(k, point(public)))
    return len(signature) == 64 and s < ORDER and all((left[i] * right[2] - right[i] * left[2]) % P == 0 for i in (0, 1))


def open_note(key, note):
    name, key_id, encoded = key.split("+", 2)
    typed = base64.b64decode(encoded)
    require(typed[0] == 1 and sha256(name.encode(), b"\n", typed)[:4].hex() == key_id, "the key does not match its id")
    text, _, signatures = note.rpartition(b"\n\n")
    for line in signatures.decode().splitlines():
        dash, signer, signature = line.split(" ")
        signature = base64.b64decode(signature)
        if (dash, signer, signature[:4].hex()) == ("\u2014", name, key_id) and signs(typed[1:], text + b"\n", signature[4:]):
            return text.decode().split("\n")
    return require(False, "a note is not signed by the key")


def open_checkpoint(key, note):
    name, size, tree_root = open_note(key, note)[:3]
    require(name == key.split("+")[0], "a note is not a checkpoint")
    return int(size), base64.b64decode(tree_root)


def split(size):
    return 1 << (size - 1).bit_length() - 1


def root(hashes):
    if len(hashes) < 2:
        return sha256(b"\0", *hashes) if hashes else sha256()
    k = split(len(hashes))
    return sha256(b"\1", root(hashes[:k]), root(hashes[k:]))


def climb(record_hash, index, size, proof):
    require(0 <= index < size and (size == 1) == (not proof), "a proof has the wrong length")
    if size == 1:
        return sha256(b"\0", record_hash)
    k = split(size)
    if index < k:
        return sha256(b"\1", climb(record_hash, index, k, proof[:-1]), proof[-1])
    return sha256(b"\1", proof[-1], climb(record_hash, index - k, size - k, proof[:-1]))


def check_chains(records):
    """Returns the version and the hash of each stream's last record."""
    heads = {}
    for r in records:
        name = "event %d of %s" % (r["version"], r["stream"])
        numbers = [r[n].to_bytes(8, "big", signed=True) for n in ("version", "schema", "time_us")]
        fields = [r[f].encode() for f in ("id", "stream", "type", "actor", "workflow", "cause")] + [r["clear"], r["sealed"]]
        require(sha256(r["prev"], *numbers, *(len(f).to_bytes(8, "big") + f for f in fields)) == r["hash"], name + " does not match its hash")
        require(heads.get(r["stream"], (0, bytes(32))) == (r["version"] - 1, r["prev"]), name + " does not follow the one before it")
        heads[r["stream"]] = r["version"], r["hash"]
    return heads


def check_log(key, path, checkpoints):
    db = sqlite3.connect(pathlib.Path(path).resolve().as_uri() + "?mode=ro", uri=True)
    db.row_factory = sqlite3.Row
    records = [dict(r, prev=r["prev_hash"], sealed=r["sealed"] or b"") for r in db.execute("SELECT * FROM events ORDER BY position")]
    check_chains(records)
    for checkpoint in checkpoints:
        size, signed = open_checkpoint(key, pathlib.Path(checkpoint).read_bytes())
        require(size <= len(records) and root([r["hash"] for r in records[:size]]) == signed, "the log is not that of " + checkpoint)
    print("ok: %d events, %d checkpoints" % (len(records), len(checkpoints)))


def check_citations(records, heads):
    """Returns the hashes of the pinned rules."""
    pinned = set()
    for r in records:
        clear = json.loads(r["clear"])
        if r["type"] == "workflow.started":
            pinned |= {clear["playbook_hash"], clear["policy_hash"]}
            for kind, cited in ("client-", clear.get("client_id")), ("workflow-", clear.get("follow_up", {}).get("of")):
                require(not cited or kind + cited in heads, "%s%s is missing" % (kind, cited))
        elif r["type"] in ("workflow.step_accepted", "workflow.step_failed", "workflow.step_closed"):
            require(heads.get("task-" + clear["task_id"], (0, b""))[1].hex() == clear["result"], "the result of %s is missing" % clear["task_id"])
    require(all("definition-" + h in heads for h in pinned), "a pinned definition is missing")
    return pinned


def check_sealed(family_key, records, files):
    try:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    except ImportError:
        return "not opened, for lack of the package cryptography"
    plain = b"".join(
        AESGCM(family_key).decrypt(r["sealed"][:12], r["sealed"][12:], "{stream}\0{version}\0{type}".format(**r).encode())
        for r in records if r["sealed"])
    require(all(b'"%s"' % file_id.encode() in plain for file_id in files), "no event cites a file")
    return "opened"


def check_evidence(key, path):
    archive = zipfile.ZipFile(path)
    listing = archive.read("manifest.json")
    require(open_note(key, archive.read("manifest.sig")) == ["usher-evidence", sha256(listing).hex()], "the manifest is not the signed one")
    manifest = json.loads(listing)
    require(manifest["format"] == 1, "this is a later format")
    entries = {e["path"]: e for e in manifest["entries"]}
    require(sorted(archive.namelist()) == sorted([*entries, "manifest.json", "manifest.sig"]), "a file was added or taken away")
    for name, e in entries.items():
        require(archive.getinfo(name).file_size == e["bytes"] and sha256(archive.read(name)).hex() == e["sha256"], name + " has been changed")

    size, signed = open_checkpoint(key, archive.read("checkpoint.txt"))
    records = [json.loads(line) for line in archive.read("events.jsonl").splitlines()]
    for before, r in zip([{"index": -1}] + records, records):
        r.update(clear=r["clear"].encode(), sealed=base64.b64decode(r["sealed"]), prev=bytes.fromhex(r["prev"]), hash=bytes.fromhex(r["hash"]))
        proof = [base64.b64decode(h) for h in r["proof"]]
        require(before["index"] < r["index"] and climb(r["hash"], r["index"], size, proof) == signed, r["id"] + " is not in the log")
    heads = check_chains(records)
    pinned = check_citations(records, heads)
    require("workflow-" + manifest["onboarding_id"] in heads, "the onboarding is missing")
    require(any((r["id"], r["type"]) == (manifest["export_event_id"], "incident.evidence_exported") for r in records), "the export's record is missing")
    require({e["sha256"] for name, e in entries.items() if name.startswith("rules/")} == pinned, "the rules are not the pinned ones")

    files = {e["file_id"]: name for name, e in entries.items() if "file_id" in e}
    sealed = "erased"
    if "family.key" in entries:
        family_key = bytes.fromhex(archive.read("family.key").decode())
        sealed = check_sealed(family_key, records, files)
        for file_id, name in files.items():
            require(hmac.new(family_key, archive.read(name), "sha256").hexdigest() == file_id, name + " does not match its id")
    else:
        require(any(r["type"] == "client.erasure_begun" for r in records), "the key is missing, and no erasure is recorded")
    print("ok: %d events, %d files, sealed parts %s" % (len(records), len(files), sealed))


if __name__ == "__main__":
    if len(sys.argv) == 3 and zipfile.is_zipfile(sys.argv[2]):
        check_evidence(sys.argv[1], sys.argv[2])
    elif len(sys.argv) > 3:
        check_log(sys.argv[1], sys.argv[2], sys.argv[3:])
    else:
        sys.exit(__doc__)
