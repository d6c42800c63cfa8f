"""Documents, through `/translate_file`."""

import asyncio
import io
import zipfile

import pytest

from polyvote._gateway.downloads import Download, Downloads
from tests.support.office import report, talk

FRENCH = "Le colis est arrivé hier, mais il était vide."


def upload(gateway, name, content, **fields):
    call = {"source": "en", "target": "fr", **fields}
    return gateway.http.post("/translate_file", data=call, files={"file": (name, content)})


def translated(gateway, name, content, **fields):
    answer = upload(gateway, name, content, **fields).raise_for_status().json()
    return gateway.http.get(answer["translatedFileUrl"]).raise_for_status()


@pytest.mark.parametrize(
    ("name", "content", "translation"),
    [
        ("a.txt", "One\r\n\r\nOne\r\n", "en>fr One\n\nen>fr One\n"),
        ("a.MD", "# Title\n\n`code`\n", "# en>fr Title\n\n`code`\n"),
        ("a.json", '{"a": "Hi {name}", "b": 1}', '{"a": "en>fr Hi {name}", "b": 1}'),
        ("a.yml", "en:\n  a: Hi # why\n", "fr:\n  a: en>fr Hi # why\n"),
        ("a.html", "<p>Hi</p>", "<p>en&gt;fr Hi</p>"),
        ("a.txt", "", ""),
    ],
)
def test_a_file_keeps_its_structure(gateway, name, content, translation):
    assert translated(gateway, name, content).text == translation


@pytest.mark.parametrize(
    ("name", "make", "part"),
    [("a.docx", report, "word/document.xml"), ("a.pptx", talk, "ppt/slides/slide1.xml")],
)
def test_word_and_powerpoint(gateway, name, make, part):
    with zipfile.ZipFile(io.BytesIO(translated(gateway, name, make()).content)) as archive:
        assert b"en&gt;fr " in archive.read(part)


def test_the_download_is_an_attachment_under_the_files_own_name(gateway):
    headers = translated(gateway, "C:\\Letters\\letter.html", "<p>Hi</p>").headers
    assert headers["Content-Disposition"] == "attachment; filename*=UTF-8''letter_fr.html"
    assert headers["Content-Type"] == "application/octet-stream"
    assert gateway.http.get("/download_file/0123").status_code == 404


def test_the_language_is_detected_and_an_encoding_may_be_named(gateway):
    fields = {"source": "auto", "target": "en", "encoding": "cp1252"}
    assert (
        translated(gateway, "a.txt", FRENCH.encode("cp1252"), **fields).text == f"fr>en {FRENCH}\n"
    )


def test_a_unit_that_none_can_translate_is_named_and_the_rest_is_kept(gateway):
    answer = upload(gateway, "a.txt", "One.\nnever\n").json()
    assert answer["failures"] == [{"line": 2, "error": "no system translated it: it declined"}]
    assert gateway.http.get(answer["translatedFileUrl"]).text == "en>fr One.\nnever\n"


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("a.pdf", "%PDF", 400, "file format not supported"),
        ("a.txt", '{"a": "b"}', 400, "it is JSON; use the field format json"),
        ("a.txt", b"caf\xe9", 400, "the field encoding"),
        ("a.json", "{", 400, "a.json: "),
        ("a.docx", "No archive", 400, "a.docx: "),
        ("a.txt", "never\n\n", 500, "it declined"),
        ("a.txt", "One.\nnot now", 502, "it is down"),
        pytest.param("a.txt", "a" * (10 * 2**20 + 1), 413, "over 10485760", id="large"),
    ],
)
def test_refusals(gateway, name, content, status, message):
    response = upload(gateway, name, content)
    assert (response.status_code, message in response.json()["error"]) == (status, True)


def test_a_file_needs_a_key_and_counts_against_its_rate(guarded):
    assert upload(guarded, "a.txt", "Hi").status_code == 400
    many = "".join(f"Line {number}.\n" for number in range(21))
    assert "takes 20 a minute" in upload(guarded, "a.txt", many, api_key="bob").json()["error"]
    as_text = {"file": "Hi", "source": "en", "target": "fr", "api_key": "bob"}
    assert guarded.http.post("/translate_file", json=as_text).status_code == 400


def test_downloads_make_room_and_expire():
    async def keep():
        downloads = Downloads(seconds=0.01, most_bytes=5)
        ids = [downloads.add(Download(name, b"12")) for name in "abc"]
        assert [bool(downloads.get(id)) for id in ids] == [False, True, True]
        await asyncio.sleep(0.02)
        assert not any(map(downloads.get, ids))

    asyncio.run(keep())
