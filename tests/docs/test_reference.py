"""The reference shows the headers' comments, and a public name with no comment fails it."""

import html
import re
import sys

import pytest

COMMENTED = """\
// Stacks of numbers.

// The most numbers that a stack holds.
#define STACK_LIMIT 8

namespace opforge {
namespace detail {
int Helper();
}  // namespace detail

// A stack holds numbers.
class Stack {
 public:
  Stack(const Stack& other);
  ~Stack();

  // Changes.

  // Adds a number, as in `Push<int>(1)`. Neither @this nor \\that is a command.
  void Push(int number);
  void Push(float number);
  // top() and bottom() return the ends.
  int top() const;
  int bottom() const;

  int size;  // This counts the numbers.

 private:
  int hidden_;
};

}  // namespace opforge
"""


@pytest.fixture
def generate(run, root, tmp_path):
    """generate(header, status=0) makes the reference of that one header in tmp_path/pages."""

    def generate_for(header, status=0):
        (tmp_path / "framework/sdk").mkdir(parents=True)
        (tmp_path / "framework/sdk/stack.h").write_text(header)
        (tmp_path / "tools/reference").mkdir(parents=True)
        (tmp_path / "tools/reference/index.dox").write_text("/** \\mainpage Stacks */\n")
        script = root / "tools/reference/write_reference.py"
        return run(sys.executable, script, tmp_path / "pages", "--root", tmp_path, status=status)

    return generate_for


def test_a_commented_header_passes_and_its_page_has_the_comments_as_written(generate, tmp_path):
    assert generate(COMMENTED).stderr == ""
    page = (tmp_path / "pages/classopforge_1_1Stack.html").read_text()
    text = html.unescape(re.sub(r"<[^>]*>", "", page))
    assert "Adds a number, as in Push<int>(1)." in text
    assert "Neither @this nor \\that is a command." in text
    assert "hidden_" not in text


@pytest.mark.parametrize(
    ("comment", "names"),
    [
        ("// The most numbers", ["STACK_LIMIT"]),
        ("// A stack holds", ["opforge::Stack"]),
        ("// Adds a number", ["opforge::Stack::Push"]),  # The section's heading does not count.
        ("// top() and", ["opforge::Stack::bottom", "opforge::Stack::top"]),
        ("// This counts", ["opforge::Stack::size"]),
    ],
)
def test_a_name_that_loses_its_comment_fails(generate, comment, names):
    header = re.sub(f"(?m)^ *{re.escape(comment)}.*\n| +{re.escape(comment)}.*", "", COMMENTED)
    errors = generate(header, status=1).stderr
    assert re.findall(r"framework/sdk/stack.h: (\S+) has no comment", errors) == names


def test_a_comment_does_not_cover_a_neighbour_that_it_does_not_name(generate):
    errors = generate(COMMENTED.replace("top() and bottom()", "top()"), status=1).stderr
    assert re.findall(r"(\S+) has no comment", errors) == ["opforge::Stack::bottom"]
