"""Whatever the extension registers is in the manual and in a test, and the manual's links lead somewhere."""

import re
from collections import defaultdict

import pytest

from project import PAGES, ROOT

TESTS = [*ROOT.glob("tests/sql/**/*.test"), *ROOT.glob("tests/model/**/*.py")]
# An option that this many names take is one mechanism, which is documented and tested once.
SHARED_BY = 3


def gaps(db, paths, use_of_option):
    """The names that no file has, and the options that no file has together with the name that takes them."""
    texts = [path.read_text(encoding="utf-8") for path in paths]
    owners = defaultdict(set)
    missing = []
    for name, option in db.execute("SELECT name, option FROM almanac_help"):
        if option:
            owners[option.rpartition(".")[2]].add(name)
        elif not any(re.search(rf"\b{name}\b", text) for text in texts):
            missing.append(name)
    assert owners
    for option, names in owners.items():
        users = [text for text in texts if re.search(use_of_option.format(option), text)]
        shared = users and len(names) >= SHARED_BY
        missing += [f"{name}: {option}" for name in names if not shared and not any(name in text for text in users)]
    return sorted(missing)


def test_every_name_is_in_the_manual(db):
    missing = gaps(db, PAGES, r"`(\w+\.)*{0}\b|\b{0}=")
    assert not missing, "\n".join(missing)


def test_every_name_has_a_test(db):
    missing = gaps(db, TESTS, r"\b{0}=")
    assert not missing, "\n".join(missing)


def test_every_name_has_help(db):
    assert db.execute("SELECT name, option FROM almanac_help WHERE coalesce(help, '') = ''").fetchall() == []


def test_what_is_absent_is_found(db, tmp_path):
    (tmp_path / "page").write_text("almanac_timeline(..., 'bounds=closed')")
    missing = gaps(db, [tmp_path / "page"], r"\b{0}=")
    assert {"almanac_sparkline", "almanac_timeline: width"} <= set(missing)
    assert not {"almanac_timeline", "almanac_timeline: bounds"} & set(missing)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


LINKING = [*PAGES, ROOT / "CHANGELOG.md"]


@pytest.mark.parametrize("page", LINKING, ids=[str(page.relative_to(ROOT)) for page in LINKING])
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []
