import json

import pytest

from dubsar import InputError
from dubsar.core.journal import Entry, Journal, in_force, stamp


def add(journal, summary="Something", **fields):
    with journal.locked():
        journal.append(
            Entry(action="act", summary=summary, **stamp(journal.read(), "someone", ""), **fields)
        )


def test_a_line_cut_short_at_any_byte_loses_only_itself(tmp_path):
    add(Journal(tmp_path, Entry), "First")
    first = (tmp_path / "decisions.jsonl").read_bytes()
    add(Journal(tmp_path, Entry), 'Named it 𐘾 \u2028 "x"')
    both = (tmp_path / "decisions.jsonl").read_bytes()
    for end in range(len(first), len(both)):
        (tmp_path / "decisions.jsonl").write_bytes(both[:end])
        add(journal := Journal(tmp_path, Entry), "Last")
        expected = 3 if end == len(both) - 1 else 2
        assert [entry.number for entry in journal.read()] == [*range(1, expected + 1)]
        assert Journal(tmp_path, Entry).read() == journal.read()


def test_a_log_saved_by_a_windows_editor(tmp_path):
    add(journal := Journal(tmp_path, Entry))
    add(journal, undoes=1)
    before = journal.read()
    journal.path.write_bytes(
        b"\xef\xbb\xbf" + journal.path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n"
    )
    assert journal.read() == before and in_force(before) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[1:], "decision 1 is damaged or missing"),
        (lambda lines: [lines[0][:20], lines[1]], "decision 1 is damaged"),
        (lambda lines: [lines[0], "[]"], "decision 2 is damaged"),
        (
            lambda lines: [json.dumps(json.loads(lines[0]) | {"format_version": 2})],
            "format version 2",
        ),
    ],
)
def test_a_damaged_or_newer_log_is_refused(tmp_path, change, message):
    add(journal := Journal(tmp_path, Entry))
    add(journal)
    journal.path.write_text("\n".join(change(journal.path.read_text().splitlines())) + "\n")
    with pytest.raises(InputError, match=message):
        journal.read()
