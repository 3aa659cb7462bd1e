"""Nobody is ever taken for somebody else."""

import pytest

from grader.classroom.folder import file_names
from grader.classroom.students import Directory, Student, pair
from grader.errors import UserError

CLASS = [
    Student("007", "Müller, Zoë", "Zoe@x.edu", ("zm",)),
    Student("8", "Alex Kim"),
    Student("9", "Alex Kim"),
]


@pytest.mark.parametrize(
    "who", ["007", "7", "zoe@X.edu", "ZM", "Zoe\u0308 Müller", "müllerzoë", "Zoe Muller"]
)
def test_a_student_is_found_by_id_email_or_name(who):
    assert Directory(CLASS).one(who, place="here") == 0


def test_a_name_that_fits_two_lists_both():
    with pytest.raises(UserError, match=r"here: .* fits 2 students: Alex Kim \(8\), Alex Kim \(9\)"):
        Directory(CLASS).one("alex kim", place="here")


def test_ids_of_different_kinds_are_not_confused():
    by_sid = [Student("1", "Ann"), Student("2", "Bo"), Student("3", "Cy")]
    canvas = [
        Student("2", "Ann", aliases=("1",)),
        Student("3", "Bo", aliases=("2",)),
        Student("1", "Cy", aliases=("3",)),
    ]
    assert pair(by_sid, canvas) == ({0: 0, 1: 1, 2: 2}, 2)
    assert pair(by_sid, [Student(each.id, each.name) for each in canvas])[0] == {0: 0, 1: 1, 2: 2}


def test_a_namesake_who_is_not_on_the_list_does_not_get_the_row():
    assert pair([Student("7", "müllerzoë"), Student("55", "kimalex")], CLASS[:2])[0] == {0: 0}


def test_a_name_counts_only_where_no_id_says_otherwise():
    book = [Student("1", "Ng, Zoë", aliases=("012",)), Student("2", "Kim, Al", aliases=("013",))]
    book.append(Student("3", "Lee, Bo", aliases=("014",)))
    came = [Student("012", "Zoë Ng", "z@x"), Student("099", "Al Kim", "a@x"), Student("b@x", "Bo Lee", "b@x")]
    assert pair(came, book)[0] == {0: 0, 2: 2}


def test_a_typed_id_that_is_somebody_elses_does_not_get_their_row():
    assert pair([Student("8", "Zoey Ng", "ng@x"), Student("007", "Z. Muller", "m@x")], CLASS)[0] == {1: 0}


def test_a_typed_id_does_not_get_the_row_of_somebody_with_the_same_surname():
    book = [
        Student("1", "Kim, Alex"),
        Student("2", "Kim, Jordan"),
        Student("3", "Li, Bo"),
        Student("4", "Ng, Zoë"),
    ]
    came = [Student("2", "Alex Kim", "a@x"), Student("3", "Bo Li", "b@x"), Student("4", "Zoë Ng", "z@x")]
    assert pair(came, book)[0] == {1: 2, 2: 3}


def test_numbers_of_two_kinds_that_coincide_pair_nobody():
    assert pair([Student("8", "foxcy"), Student("5002", "libo")], CLASS)[0] == {}
    assert pair([Student("8", "kimalexander"), Student("5002", "libo")], CLASS)[0] == {0: 1}


def test_what_all_folders_are_called_is_set_aside():
    assert pair([Student("lab1-007"), Student("lab1-bli")], [*CLASS, Student("bli")])[0] == {0: 0, 1: 3}
    assert pair([Student("lee-007"), Student("ann-8")], CLASS)[0] == {}
    assert pair([Student("Team 8"), Student("Team 9")], CLASS)[0] == {}


def test_an_email_overrules_a_mistyped_id():
    assert pair([Student("8", "Z", "zoe@x.edu"), Student("9", "A")], CLASS)[0] == {0: 0, 1: 2}


def test_two_of_one_name_are_not_guessed_at():
    assert pair([Student("Zoë Müller"), Student("Alex Kim")], CLASS)[0] == {0: 0}


def test_folders_may_be_named_in_different_ways():
    assert pair([Student("zm"), Student("8"), Student("9")], CLASS)[0] == {0: 0, 1: 1, 2: 2}


def test_file_names_are_safe_and_distinct():
    ids = [
        "../x",
        "a/b",
        "a_b",
        "a\\b",
        "Ann",
        "ann",
        "é",
        "e\u0301",
        "CON",
        "..",
        "x" * 300,
        "x" * 301,
        "a\0",
    ]
    names = file_names([Student(each) for each in [*ids, "007", "Zoë O'Neil", "a@x.edu"]])
    assert names[-3:] == ["007", "Zoë O'Neil", "a@x.edu"]
    assert len({name.casefold().replace("e\u0301", "é") for name in names}) == len(names)
    assert not [name for name in names if set(name) & set("/\\\0") or name[0] == "." or len(name) > 200]
    assert "CON" not in names
