import contextlib
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenon_sdk.skill import MAX_SIZE, SkillError, SkillFile

TEXT = "---\nname: café\nmetadata:\n  on: 2026-01-01\n  rate: 1e-3\n---\nBody\n"
BOMB = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_reads_alike(tmp_path, encoding, newline):
    (tmp_path / "SKILL.md").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    file = SkillFile.read(tmp_path / "SKILL.md")
    assert file.frontmatter() == {"name": "café", "metadata": {"on": "2026-01-01", "rate": 0.001}}
    assert (file.locate("metadata", "rate"), file.locate("name", "absent")) == ((5, 9), (0, 0))
    assert (file.body(), file.position(file.text.index("ody"))) == ("Body\n", (7, 2))


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda path: None, "file-unreadable"),
        (os.mkdir, "file-not-regular"),
        (lambda path: path.write_bytes(b"\x89PNG"), "file-not-text"),
        (lambda path: path.write_bytes(b"a" * (MAX_SIZE + 1)), "file-too-large"),
    ],
)
def test_unreadable_files(tmp_path, make, code):
    make(tmp_path / "SKILL.md")
    with pytest.raises(SkillError) as caught:
        SkillFile.read(tmp_path / "SKILL.md")
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("Body", "missing", 1),
        ("---\na: 1\n", "unclosed", 1),
        ("---\n- a\n---\n", "not-mapping", 1),
        ("---\na: 1\na: 2\n---\n", "invalid-yaml", 3),
        ("---\na: 1\nb: c: d\n---\n", "invalid-yaml", 3),
        ("---\na: " + "[" * 500 + "\n---\n", "invalid-yaml", 2),
        ("---\na: &a [*a]\n---\n", "invalid-yaml", 1),
        (f"---\n{BOMB}---\n", "invalid-yaml", 1),
        ("---\n" + "#" * 70_000 + "\n---\n", "too-large", 1),
    ],
    ids=range(9),
)
def test_bad_frontmatter(text, code, line):
    with pytest.raises(SkillError) as caught:
        SkillFile("SKILL.md", text).frontmatter()
    assert (caught.value.code, caught.value.line) == (f"frontmatter-{code}", line)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["a", ": ", "\n", " ", "- ", "[", "]", "{", "}", "&a ", "*a", "!!int ", "<<", "\1", "'"]))
)
def test_any_frontmatter_is_a_mapping_or_a_skill_error(pieces):
    with contextlib.suppress(SkillError):
        assert isinstance(SkillFile("SKILL.md", f"---\n{''.join(pieces)}\n---\n").frontmatter(), dict)
