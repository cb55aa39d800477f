"""NOTICES, on a system that keeps licences elsewhere than Debian does, or not at all."""

from project import ROOT, run

HEADERS = [
    "absl/time/time.h",
    "date/date.h",
    "fast_float/fast_float.h",
    "tsl/robin_map.h",
    "xxhash.h",
    "sha2.h",
    "utf8proc.h",
]


def test_each_library_is_named_with_the_terms_that_can_be_found(tmp_path):
    files = {f"usr/include/{header}": "#pragma once\n" for header in HEADERS} | {
        "usr/share/licenses/abseil-cpp/LICENSE": "Terms from a licence file",
        "usr/include/date/date.h": "// Copyright someone\n// Terms from a header\n#pragma once\n",
        "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.22)\nproject(p NONE)\ninclude({ROOT}/cmake/notices.cmake)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    run("cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}/usr")
    notices = (tmp_path / "build/NOTICES").read_text()
    assert notices.count("======== ") == len(HEADERS) + 1  # and the zone data
    assert "Terms from a licence file" in notices
    assert "Terms from a header" in notices
    assert "pragma" not in notices
