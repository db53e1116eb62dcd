"""Each planted bug is found, named, shrunk and reproduced."""

import json
import os

import pytest

# The kind of each op's one finding, and what its message must say.
PLANTED = {
    "Accumulate": ("unwritten-output", "memory that the kernel has not written"),
    "Accumulator": ("out-of-bounds", "of input 'update'"),
    "Bucket": ("crash", "Floating point exception. It last printed: about to divide by zero"),
    "Checksum": ("out-of-bounds", "of input 'parts[1]', int8"),
    "Clear": ("out-of-bounds", "element 1 of output 'y', float[1]"),
    "Compact": ("ignored-strides", "with gaps between the rows of its strided inputs"),
    "Cube": ("wrong-gradient", "the gradient for 'x'"),
    "Decode": ("crash", "exit(0)"),
    "First": ("crash", "Aborted"),
    "Flip": ("wrong-shape", "but the shape function says"),
    "Mantissa": ("hang", "does not return within 0.3 s"),
    "Mirror": ("varies", "when it may take an input's"),
    "Negate": ("changed-input", "element [0] of input 'x'"),
    "Plus": ("out-of-bounds", "of input 'b'"),
    "Rectify": ("unwritten-output", "leaves element [0] of output 'y'"),
    "Remembers": ("varies", "in one run"),
    "RunningSum": ("varies", "on one thread"),
    "Share": ("crash", "the shape function ends the process"),
    "Shares": ("varies", "from one that has been called before"),
    "Shift": ("missing-input", "reads an input that is left out, as 'by' is"),
    "SkipsEmpty": ("unwritten-output", "did not set output 'y'"),
    "Staged": ("varies", "while another thread calls the same kernel object"),
    "Stamp": ("changed-input", "element [0] of input 'cache'"),
    "Stride": ("crash", "the kernel's constructor ends the process"),
    "Take": ("out-of-bounds", "of input 'x'"),
    "Trim": ("wrong-shape", "but its spec says [N]"),
    "Waits": ("hang", "does not return within 0.3 s"),
}


@pytest.fixture(scope="module")
def reports(check, planted):
    return check(planted, "--timeout", 0.3, status=1)


@pytest.fixture(scope="module")
def on_device(build_plugin, root):
    simulated = root / "plugins/cuda/simulator/include"
    sources = root / "tests/check/device_ops.cc", simulated / "last_error.cc"
    return build_plugin(*sources, f"-I{simulated}", name="on_device")


@pytest.fixture(scope="module")
def reproduce(run, dist):
    """reproduce(finding) -> what its command prints, when a shell runs it."""
    path = {"PATH": f"{dist / 'bin'}:{os.environ['PATH']}"}
    return lambda finding: run("sh", "-c", finding["command"], status=1, env=path).stdout


def test_no_op_is_left_out_of_the_table(reports):
    assert set(reports) == set(PLANTED)


@pytest.mark.parametrize("op", PLANTED)
def test_a_planted_bug_is_found_and_its_command_reproduces_it(reports, reproduce, op):
    kind, words = PLANTED[op]
    assert reports[op]["result"] == "failed"
    [finding] = reports[op]["findings"]
    assert finding["kind"] == kind
    assert words in finding["message"]
    assert "--case" in finding["command"]
    assert f"  {kind}: " in reproduce(finding)


def test_a_case_is_shrunk_to_what_the_bug_needs(reports):
    case = {op: report["findings"][0]["case"] for op, report in reports.items()}
    assert case["Mantissa"] == {"x": ["Infinity"]}
    assert case["Waits"] == {"x": ["NaN"]}
    assert case["First"] == {"T": "int16", "x": {"dtype": "int16", "shape": [0], "values": []}}
    assert (case["Bucket"]["width"], len(case["Bucket"]["x"])) == (0, 1)
    assert len(case["Mirror"]["x"]) == 2
    [earlier] = case["Shares"]["_before"]
    assert {len(earlier["Shares"]["x"]), len(case["Shares"]["x"])} == {1, 2}
    assert len(case["Take"]["x"]) == 1
    assert -10 < case["Take"]["index"][0] < 0
    assert 100 < case["Trim"]["x"]["shape"][0] < 120


def test_a_device_kernel_is_compared_with_the_cpus(check, reproduce, on_device, simulator):
    reports = check(on_device, "--plugin", simulator, status=1)
    assert (reports["Twice"]["result"], reports["Twice"]["compared"]) == ("passed", ["GPU"])
    assert reports["OnlyThere"]["result"] == "passed"
    [finding] = reports["Halve"]["findings"]
    assert finding["kind"] == "device-mismatch"
    assert "on the CPU, but" in finding["message"]
    assert "device-mismatch: " in reproduce(finding)


def test_a_kernel_for_a_device_that_is_absent_is_not_passed(check, on_device):
    reports = check(on_device, env={"CUDA_VISIBLE_DEVICES": ""})
    assert reports["Twice"]["result"] == "partly checked"
    assert "GPU kernels were not checked" in reports["Twice"]["notes"][0]
    assert reports["OnlyThere"]["result"] == "not checked"


def test_a_sanitizer_finds_an_overrun_of_a_kernels_own_memory(build_plugin, check, root):
    source = f"""
        #include "{root}/tests/check/plant.h"
        REGISTER_UNARY("Scratch");
        PLANT(Scratch) {{
          std::vector<float> scratch(8);
          float* y = Out(c);
          for (int64 i = 0; i < Count(c); ++i) y[i] = scratch[i] = In(c)[i];
        }}"""
    plugin = build_plugin(source, "--debug", "--sanitize=address")
    nine = {"Scratch": {"x": [1] * 9}}
    report = check(plugin, "--effort", 0.01, "--examples", json.dumps(nine), status=1)["Scratch"]
    assert "heap-buffer-overflow" in report["findings"][0]["message"]
    assert "plugin.cc:7" in report["findings"][0]["message"]


def test_the_manual_shows_what_is_printed(opforge, planted, root):
    printed = opforge("check", planted.name, "--op", "Take", status=1, cwd=planted.parent).stdout
    finding = printed.splitlines()[1:3]
    manual = (root / "docs/checking.md").read_text()
    assert "\n".join(finding).replace("'planted ops.so'", "ops.so") in manual
