"""What is read, left out and refused. Every hostile file is one that the test plants itself."""

import io
import os
import stat
import struct
import zipfile

import pytest

from grader.errors import UserError
from grader.submission import listing, upload
from grader.submission.upload import Entry, entries, gather, read_upload

GOOD = b"def fit(X):\n    return X @ X\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def as_zip(folder):
    return lambda files: folder({"lab.zip": files if isinstance(files, bytes) else zipped(files)}) / "lab.zip"


def test_a_path_that_does_not_exist_is_the_users_error(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        read_upload(tmp_path / "nothing")


def test_litter_is_dropped_from_folders_and_zips(folder, as_zip):
    litter = ["__MACOSX/lab/._linreg.py", "lab/._linreg.py", "lab/.DS_Store", "lab/.git/linreg.py"]
    litter += ["lab/.ipynb_checkpoints/linreg-checkpoint.py", "lab/env/pyvenv.cfg", "lab/env/bin/linreg.py"]
    files = dict.fromkeys(litter, b"x") | {"lab/linreg.py": GOOD}
    for path in (folder(files), as_zip(files)):
        assert read_upload(path) == upload.Upload({"lab/linreg.py": GOOD})


def test_a_lab_inside_its_own_virtual_environment_is_kept(as_zip, folder):
    files = {"lab/pyvenv.cfg": b"", "lab/bin/activate_this.py": b"", "lab/linreg.py": GOOD}
    for path in (folder(files), as_zip(files)):
        assert read_upload(path).files["lab/linreg.py"] == GOOD


def test_zips_in_folders_and_zips_are_opened(folder):
    inner = zipped({"lab\\linreg.py": GOOD})
    assert read_upload(folder({"a.ZIP": zipped({"b.zip": inner})})).files == {
        "a.ZIP/b.zip/lab/linreg.py": GOOD
    }


def test_endless_nesting_of_zips_is_refused(as_zip):
    data = zipped({"linreg.py": GOOD})
    for _ in range(10):
        data = zipped({"again.zip": data})
    verdict, message = read_upload(as_zip(data)).refusal
    assert verdict == "memory_limit" and "too many other zips" in message


def test_a_bomb_is_refused_by_its_size(as_zip):
    verdict, message = read_upload(as_zip({"linreg.py": bytes(20 << 20)})).refusal
    assert verdict == "memory_limit" and "20.0 MB" in message


def test_a_bomb_that_lies_about_its_size_is_not_inflated(as_zip):
    data = zipped({"linreg.py": bytes(20 << 20)}).replace(struct.pack("<I", 20 << 20), struct.pack("<I", 9))
    assert "damaged" in read_upload(as_zip(data)).refusal[1]


def test_compression_without_a_bound_is_not_run(as_zip):
    assert "compression" in read_upload(as_zip(zipped({"linreg.py": GOOD}, zipfile.ZIP_BZIP2))).refusal[1]


@pytest.mark.parametrize("name", ["../linreg.py", "a/../../linreg.py", "/tmp/linreg.py", "C:\\linreg.py"])
def test_paths_that_lead_outside_are_forbidden(as_zip, name):
    verdict, message = read_upload(as_zip({name: GOOD})).refusal
    assert verdict == "forbidden" and "outside" in message


def test_links_and_pipes_are_never_read(folder, as_zip):
    planted = folder({"linreg.py": "SECRET = 1"})
    linked, piped, folder_link = folder({}), folder({}), folder({})
    (linked / "linreg.py").symlink_to(planted / "linreg.py")
    (folder_link / "lab").symlink_to(planted)
    os.mkfifo(piped / "linreg.py")
    member = zipfile.ZipInfo("linreg.py")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    for path in (linked, linked / "linreg.py", piped, folder_link, as_zip({member: b"other.py"})):
        found = read_upload(path)
        assert (found.files, found.refusal[0]) == ({}, "forbidden")


def test_a_file_that_becomes_a_link_after_listing_is_not_followed(folder):
    planted, top = folder({"secret.py": GOOD}), folder({"linreg.py": GOOD})
    with entries(top) as found:
        (top / "linreg.py").unlink()
        (top / "linreg.py").symlink_to(planted / "secret.py")
        assert gather(found).files == {}


def test_harmless_extras_do_not_cost_the_grade(folder, submit):
    images = {f"images/{number}.png": b"" for number in range(300)}
    top = folder({"linreg.py": GOOD, "big.csv": bytes(9 << 20), "broken.zip": b"PK", **images})
    (top / "data").symlink_to("elsewhere")
    submission = submit(top)
    assert not submission.absent and submission.program.files["linreg.py"] == GOOD
    assert "big.csv was left out" in submission.notes[0] and len(submission.notes) == 4


def test_the_wanted_file_keeps_its_verdict_beside_other_code(folder, submit):
    top = folder({"notes.py": "x = 1"})
    (top / "linreg.py").symlink_to("notes.py")
    assert submit(top).absent["linreg.py"][0] == "forbidden"


@pytest.mark.parametrize(("ending", "count"), [("txt", upload.MAX_FILES), ("py", upload.MAX_CODE_FILES)])
def test_floods_are_refused(ending, count):
    verdict, message = gather(Entry(f"{number}.{ending}", 0, bytes) for number in range(count + 1)).refusal
    assert verdict == "output_limit" and f"{count:,}" in message


def test_a_huge_table_of_contents_is_not_parsed(as_zip, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ZIP_ENTRIES", 10)
    assert read_upload(as_zip({f"{number}.py": b"" for number in range(11)})).refusal[0] == "output_limit"


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_name_listed_twice_is_two_candidates(as_zip, submit):
    assert submit(as_zip([("linreg.py", GOOD), ("linreg.py", GOOD.replace(b"@", b"*"))])).ambiguous


def test_names_that_no_disk_could_hold_are_left_out(as_zip):
    found = read_upload(as_zip({"linreg.py": GOOD, "linreg.py/x": b"", "y" * 300: b"", "\x1b[2J/../z": b""}))
    assert list(found.files) == ["linreg.py"] and all(note.isprintable() for note in found.notes)


def test_damage_anywhere_in_a_zip_is_a_message():
    whole = zipped({"lab/linreg.py": GOOD, "é.txt": b"x"})
    for position in range(len(whole)):
        for data in (whole[:position], whole[:position] + b"\xff" + whole[position + 1 :]):
            found = gather([Entry("lab.zip", len(data), lambda data=data: data)])
            assert all(content in (GOOD, b"x") for content in found.files.values())
