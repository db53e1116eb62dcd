"""The cache rebuilds whenever the compiler or the linker would now read anything else."""

import pytest


@pytest.fixture
def factor(command, call, scale_source, tmp_path):
    """factor(prologue, *flags) builds Scale after that text, and gives its K."""
    body = scale_source.read_text()

    def build(prologue, *flags, env=None):
        if scale_source.read_text() != prologue + body:
            scale_source.write_text(prologue + body)
        command("build", scale_source, "-o", "scale.so", "-O0", *flags, cwd=tmp_path, env=env)
        return call(tmp_path / "scale.so", "Scale", x=1)["y"]

    return build


def test_a_header_that_has_include_asks_for_appears_and_goes(factor, tmp_path):
    prologue = '#define TUNED "tuned.h"\n#if __has_include(TUNED)\n#define K 3\n'
    prologue += "#else\n#define K 2\n#endif\n"
    assert factor(prologue) == 2
    (tmp_path / "tuned.h").touch()
    assert factor(prologue) == 3
    (tmp_path / "tuned.h").unlink()
    assert factor(prologue) == 2


def test_the_compiler_behind_a_wrapper_script_changes(factor, tmp_path):
    def script(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    script("wrapper", f'exec {tmp_path}/inner "$@"')
    for k in 2, 3:
        script("inner", f'exec g++ -DK={k} "$@"')
        assert factor("", "--pch=off", env={"CXX": tmp_path / "wrapper"}) == k


def test_a_variable_that_a_wrapper_script_reads_changes(factor, tmp_path):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text('#!/bin/sh\nexec g++ ${extra_flags} "$@"\n')
    wrapper.chmod(0o755)
    for k in 2, 3:
        assert factor("", "--pch=off", env={"CXX": wrapper, "extra_flags": f"-DK={k}"}) == k


@pytest.mark.parametrize("flags", [["-Lfirst", "-Lsecond", "-lk"], ["-Wl,-Lfirst,-Lsecond,-lk"]])
def test_a_library_changes_or_is_found_elsewhere(factor, run, tmp_path, flags):
    def archive(folder, k):
        (tmp_path / "k.c").write_text(f"int Factor(void) {{ return {k}; }}")
        run("gcc", "-c", "-fPIC", "k.c", cwd=tmp_path)
        run("ar", "rcs", f"{folder}/libk.a", "k.o", cwd=tmp_path)

    (tmp_path / "first").mkdir()
    (tmp_path / "second").mkdir()
    prologue = 'extern "C" int Factor();\n#define K Factor()\n'
    for folder, k in ("second", 2), ("second", 3), ("first", 4):
        archive(folder, k)
        assert factor(prologue, *flags) == k


def test_a_file_that_the_assembler_reads_changes(factor, tmp_path):
    prologue = f"""asm(".pushsection .rodata; kByte: .incbin \\"{tmp_path}/k\\"; .popsection");
        extern "C" [[gnu::visibility("hidden")]] const char kByte;
        #define K int{{kByte}}
    """
    for k in 2, 3:
        (tmp_path / "k").write_bytes(bytes([k]))
        assert factor(prologue) == k
