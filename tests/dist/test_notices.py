"""The tree and the wheel carry a notice for all that they bundle, and say where each part is."""

import fnmatch
import re
import sys
import zipfile

import pytest

# For each project: bytes that betray its code in a binary, and words of its first notice.
PROJECTS = {
    "Eigen": (rb"N5Eigen\d", "Gael Guennebaud"),
    "CLI11": (rb"N3CLI", "University of Cincinnati"),
    "JSON for Modern C++": (rb"8nlohmann", "Niels Lohmann"),
    "xxHash": (rb"XXH(3|32|64)_", "Yann Collet"),
    "Protocol Buffers": (rb"N6\w{6}8protobuf", "Google"),
    "gRPC, with upb and address_sorting": (rb"grpc_core", "third_party/address_sorting"),
    "OpenSSL": (rb"ssl/ssl_lib\.c", "The OpenSSL Project"),
    "Abseil": (rb"N4absl", "Abseil"),
    "c-ares": (rb"c-ares library initialization", "Massachusetts Institute of Technology"),
    "RE2": (rb"N3re2", "RE2"),
    "CUDA runtime": (rb"cudaErrorInsufficientDriver", "NVIDIA Corporation"),
    "ONNX Runtime": (rb"\0RegisterCustomOps\0", "Microsoft Corporation"),
    "UCX": (rb"ucp_worker_progress", "Mellanox"),
    "nanobind": (rb"N8nanobind", "Wenzel Jakob"),
    "robin-map": (rb"N3tsl\d+detail_robin", "Thibaut Goetghebuer-Planchon"),
    "NumPy": (rb"_ARRAY_API", "NumPy Developers"),
    "Python": (rb"PyErr_SetString", "Python Software Foundation"),
}
# A build may lack their tools.
OPTIONAL = {"CUDA runtime", "ONNX Runtime", "UCX"}
OWN_BINARIES = [
    "bin/opforge",
    "lib/libopforge*",
    "lib/watch/*",
    "lib/libtensorflow_framework.a",
    "_core.so",
    "java/libopforge_jni.so",
]
NOTICES = "tools/dist/notices/BUILD"
NOT_SHIPPED = {"benchmark", "gtest", "opforge_target"}


@pytest.fixture(scope="module", params=["tree", "wheel"])
def package(request, dist, root, run, tmp_path_factory):
    """The installed tree, or the folder of the wheel that is laid out like it."""
    if request.param == "tree":
        return dist
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    run(*build, cwd=root, env={"OPFORGE_LAID_OUT": dist.parent / "python"})
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder, [name for name in wheel.namelist() if "/include/" not in name])
    return folder / "opforge"


@pytest.fixture(scope="module")
def binaries(package):
    files = (path for path in package.rglob("*") if path.is_file() and "include" not in path.parts)
    contents = {str(path.relative_to(package)): path.read_bytes() for path in files}
    return {name: data for name, data in contents.items() if data.startswith((b"\x7fELF", b"!<ar"))}


@pytest.fixture(scope="module")
def rows(package):
    """Maps each project in the index to the patterns of the files that have it, and its notices."""
    index = (package / "share/licenses/README.md").read_text()
    cells = re.findall(r"^\| (.*) \| (`.*) \| .* \| (.*) \|$", index, re.MULTILINE)
    return {name: [re.findall("`(.*?)`", cell) for cell in lists] for name, *lists in cells}


def is_among(name, patterns):
    return any(fnmatch.fnmatch(name, pattern) for pattern in patterns)


@pytest.mark.parametrize("project", PROJECTS)
def test_a_bundled_project_has_its_notice_and_is_where_the_index_says(
    project, package, binaries, rows
):
    fingerprint, words = PROJECTS[project]
    places, notices = rows[project]
    found = [name for name, data in binaries.items() if re.search(fingerprint, data)]
    assert [name for name in found if not is_among(name, places)] == []
    if project in OPTIONAL and not any(is_among(name, places) for name in binaries):
        pytest.skip(f"this build has no {places[0]}")
    assert found or not any(is_among(name, places) for name in binaries), "a stale fingerprint"
    texts = [(package / "share/licenses" / notice).read_text() for notice in notices]
    assert words in texts[0]


def test_each_binary_is_opforges_own_or_is_in_the_index(binaries, rows):
    assert rows.keys() == PROJECTS.keys()
    known = OWN_BINARIES + [place for places, _ in rows.values() for place in places]
    assert [name for name in binaries if not is_among(name, known)] == []


def test_what_is_linked_and_not_bundled_is_what_the_index_leaves_to_the_system(
    package, binaries, run
):
    sections = run("readelf", "-d", *binaries, cwd=package).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", sections))
    outside = needed - {name.rpartition("/")[2] for name in binaries}
    system = {"ld-linux-x86-64", "libc", "libm", "libgcc_s", "libstdc++", "libz"}
    system |= {"libdl", "libpthread", "librt"}  # These were apart from libc before glibc 2.34.
    assert {name.split(".")[0] for name in outside} <= system


def test_each_dependency_of_the_build_has_a_notice_or_is_not_shipped(root):
    declared = (root / "third_party/repositories.bzl").read_text()
    body = declared.partition("def opforge_repositories")[2]
    repositories = set(re.findall(r'^    _\w+\((?:\w+, )?"(\w+)"', body, re.MULTILINE))
    with_notices = set(re.findall(r'"@(\w+)//:(?!\w+\.bzl)', (root / NOTICES).read_text()))
    assert repositories - with_notices == NOT_SHIPPED
