"""Doxygen's input filter: prints a header with its plain `//` comments as documentation.

- The opening comment describes the file.
- A comment above a declaration, or at the end of its line, describes that declaration.
- A comment above a declaration also describes those that follow it with no blank line between, if
  they are overloads or if it gives their names. `CHECK_*` gives every name that starts so.
- A comment with a blank line after it heads a section. A rule of dashes is left out, as Doxygen's
  sections cannot nest.

The comments are text. Only `code`, indented examples and lists with "- " are given any markup.
"""

import fnmatch
import html
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A part of the headers is offered by the first of these that includes it.
ENTRY_HEADERS = ["op.h", "c_api.h", "client.h", "nn.h", "math.h", "eigen.h"]

CONDITIONALS = ("#if", "#elif", "#else", "#endif")
COMMENT = re.compile(r"\s*//(?! (?:clang-format|NOLINT|----)) ?(.*)")
TRAILING_COMMENT = re.compile(r"(.*[^\s/])  +// (?!NOLINT|namespace|extern)(.*)")
# Doxygen cannot place a specialisation of a template that it has not seen.
STD_SPECIALISATION = re.compile(r"^template <.*>\nclass std::[^{]*\{\};$", re.MULTILINE)
DECLARED_NAME = re.compile(
    r"""\#define\ (\w+)
      | OPFORGE_DEFINE_\w+\((\w+)
      | \b(operator\b.+?)\(
      | \(\*(\w+)\)\(
      | \b(?!decltype)(\w+)(?:\(|\ =\ |;)""",
    re.VERBOSE,
)


def escape(text: str) -> str:
    """Returns the text with nothing left in it that Doxygen would take for markup."""
    text = re.sub(r'[\\@#%$"]|---?|::(?!\w)|(?<!\w)::', r"\\\g<0>", html.escape(text, quote=False))
    return text.replace("*/", "*&zwj;/").replace("/*", "/&zwj;*")


def prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def markup(lines: list[str]) -> str:
    """Returns the lines of a comment in Doxygen's markup."""
    blocks = []
    for paragraph in "\n".join(lines).split("\n\n"):
        if paragraph.startswith("- "):
            items = re.split(r"^- ", paragraph, flags=re.MULTILINE)[1:]
            blocks.append("<ul>" + "".join(f"<li>{prose(item)}</li>" for item in items) + "</ul>")
            continue
        for is_code, run in itertools.groupby(paragraph.split("\n"), lambda line: line[:2] == "  "):
            text = "\n".join(run)
            blocks.append(f"<pre>{escape(text)}</pre>" if is_code else prose(text))
    return "\n\n".join(blocks)


def documentation(text: str, indent: str = "") -> str:
    return f"{indent}/** " + text.replace("\n", "\n * ") + "\n */"


def section(lines: list[str]) -> str:
    """Opens a group of members, whose title is the comment's first sentence if that is plain."""
    title, _, rest = " ".join(lines).partition(". ")
    if len(title) > 80 or prose(title) != title:  # Doxygen shows a title's markup as it is.
        title, rest = "Notes", " ".join(lines)
    return documentation(f"\\name {title.rstrip('.')}\n{prose(rest)}") + "\n///@{"


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def declared_name(lines: list[str]) -> str:
    """Returns the name that the first declaration in the lines declares, or else empty text."""
    text = " ".join(lines[:5]).strip()
    if text.startswith("template"):
        brackets = itertools.accumulate((c == "<") - (c == ">") for c in text)
        text = text[next((i for i, n in enumerate(brackets) if n == 0 and text[i] == ">"), 0) :]
    found = DECLARED_NAME.search(text)
    name = found[found.lastindex or 0] if found else ""
    is_copy_or_move = re.match(rf"(const )?{re.escape(name)}&", text.partition("(")[2])
    return "" if is_copy_or_move or text.startswith("~") else name


def gives_name(comment: list[str], name: str) -> bool:
    """Whether the comment has the name as code: in backticks, before "(", or with capitals or _."""
    words = re.findall(r"`([^`]+)`|(\w+)\(|(\w+[A-Z_]\w*\*?)", " ".join(comment))
    return any(fnmatch.fnmatchcase(name, "".join(word)) for word in words)


def convert(lines: list[str], include: str) -> Iterator[str]:
    """Yields the header's lines, with `include` as the note on which header to include."""
    comment: list[str] = []  # The lines of the comment that is being read.
    shared: list[str] = []  # The last comment, until a blank line or the end of its scope.
    shared_name = shared_indent = previous = ""
    section_indent = None
    for i, line in enumerate(lines):
        indent = indent_of(line)
        if found := COMMENT.fullmatch(line):
            comment.append(found[1])
            continue
        continues = i > 0 and lines[i - 1].endswith("\\")
        if continues or line.lstrip().startswith("//") or line.startswith(CONDITIONALS):
            yield line
            continue

        starts_section = bool(comment) and not line and i > len(comment)
        leaves_scope = bool(line) and line[0] != "#" and len(indent) < len(section_indent or "")
        if section_indent is not None and (starts_section or leaves_scope or line[:5] == "}  //"):
            section_indent = None
            yield "///@}"

        trailing = TRAILING_COMMENT.fullmatch(line)
        if starts_section:
            section_indent = indent_of(lines[i - 1])
            yield section(comment)
        elif comment and not line:
            yield documentation(f"\\file\n{markup(comment)}{include}")
        elif comment:
            is_class = re.match(r"(template <.*> )?(class|struct) ", " ".join(lines[i : i + 2]))
            yield documentation(markup(comment) + (include if is_class else ""), indent)
            shared, shared_name, shared_indent = comment, declared_name(lines[i:]), indent
        elif not line or len(indent) < len(shared_indent):
            shared = []
        elif shared and indent == shared_indent and not trailing and line.strip()[0] not in "}(":
            follows_declaration = previous.endswith((";", "}", ")")) or line.startswith("#define")
            name = declared_name(lines[i:]) if follows_declaration else ""
            if name and (name == shared_name or gives_name(shared, name)):
                yield documentation(markup(shared), indent)

        yield f"{trailing[1]}  /**< {prose(trailing[2])} */" if trailing else line
        comment, previous = [], trailing[1] if trailing else line
    if section_indent is not None:
        yield "///@}"


def entry_header(header: Path) -> str:
    """Returns the path that a user includes to get `header`, or empty text if there is none."""
    root = next(folder for folder in header.parents if folder.name == "include")
    if header.parent == root / "opforge":
        return f"opforge/{header.name}"
    for entry in ENTRY_HEADERS:
        reached = [root / "opforge" / entry]
        for file in reached:
            text = file.read_text() if file.exists() else ""
            included = {root / path for path in re.findall(r'#include "(opforge/.*)"', text)}
            reached.extend(included - set(reached))
        if header in reached:
            return f"opforge/{entry}"
    return ""


def main() -> None:
    header = Path(sys.argv[1]).absolute()
    entry = entry_header(header)
    include = f'\n\n<code>\\#include \\"{entry}\\"</code>' if entry else ""
    text = STD_SPECIALISATION.sub(lambda found: "\n" * found[0].count("\n"), header.read_text())
    print(*convert(text.splitlines(), include), sep="\n")


if __name__ == "__main__":
    main()
