"""Unpacks a Word file within limits, and packs it again with some parts replaced."""

import copy
import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from data_pipeline.support.errors import InputError
from data_pipeline.support.xml_files import Element, read_xml

MAX_PARTS = 20_000
MAX_UNPACKED_BYTES = 600 * 2**20
MAX_XML_BYTES = 100 * 2**20
MAX_TAGS = 4_000_000
MAX_RATIO, RATIO_FROM_BYTES = 200, 20 * 2**20
"""Word's XML packs to about a twentieth, and a small file may do much better."""

_TYPES = "[Content_Types].xml"
_OLE = b"\xd0\xcf\x11\xe0"
_REMEDY = "open it in Word and save it again as .docx"


class Package:
    """The parts of a DOCX file, by name."""

    def __init__(self, data: bytes, path: Path) -> None:
        self._path, self._xml_bytes, self._tags = path, 0, 0
        if data.startswith(_OLE):
            if "EncryptedPackage".encode("utf-16-le") in data:
                raise InputError(f"{path}: is encrypted; remove its password in Word")
            raise InputError(f"{path}: is in the old .doc format; {_REMEDY}")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._members = archive.infolist()
                self._check_members(len(data))
                # Without a size, a part that declares too little would be unpacked whole first.
                self.parts = {m.filename: archive.open(m).read(m.file_size) for m in self._members}
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise InputError(f"{path}: is not an intact DOCX file ({error}); {_REMEDY}") from None
        if _TYPES not in self.parts:
            raise InputError(f"{path}: is a ZIP archive, but not a Word document; {_REMEDY}")

    def _check_members(self, packed: int) -> None:
        members, path = self._members, self._path
        size = sum(member.file_size for member in members)
        most = min(MAX_UNPACKED_BYTES, max(RATIO_FROM_BYTES, MAX_RATIO * packed))
        if size > most or len(members) > MAX_PARTS:
            raise InputError(
                f"{path}: unpacks to {size >> 20:,} MB in {len(members):,} parts, and the limits "
                f"for it are {most >> 20} MB and {MAX_PARTS:,}; split it, or {_REMEDY}"
            )
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{path}: is encrypted; remove its password")
        if len({member.filename for member in members}) < len(members):
            raise zipfile.BadZipFile("two parts have one name")
        # Word uses no other methods, and zipfile cannot limit what they unpack.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise zipfile.BadZipFile("a part is packed by an unusual method")

    def content_types(self) -> Iterator[tuple[str, str]]:
        """The name and the media type of each part."""
        types = {
            (entry.get("PartName") or entry.get("Extension", "")).lower(): entry.get("ContentType")
            for entry in self.root(_TYPES).iter("{*}Default", "{*}Override")
        }
        for name in self.parts:
            key = name.lower().replace("\\", "/")
            yield name, types.get(f"/{key}") or types.get(key.rpartition(".")[2]) or ""

    def root(self, name: str) -> Element:
        data = self.parts[name]
        self._xml_bytes += len(data)
        self._tags += data.count(b"<")
        if self._xml_bytes > MAX_XML_BYTES or self._tags > MAX_TAGS:
            raise InputError(
                f"{self._path}: has over {MAX_XML_BYTES >> 20} MB of XML or {MAX_TAGS:,} tags; "
                "split it into several files"
            )
        if b"<!DOCTYPE" in data.replace(b"\0", b""):
            raise InputError(f"{self._path}: {name} has a DTD, which Word forbids; {_REMEDY}")
        return read_xml(data, Path(f"{self._path}/{name}"))

    def packed(self, replaced: Mapping[str, bytes]) -> bytes:
        """The parts keep their order, dates and method of packing."""
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for member in self._members:
                name = member.filename
                archive.writestr(copy.copy(member), replaced.get(name, self.parts[name]))
        return stream.getvalue()
