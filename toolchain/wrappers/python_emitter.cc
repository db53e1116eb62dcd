// Emits a typed Python module. It loads the plugin and takes its functions as they are, so a call
// costs no more; the definitions are for type checkers and editors alone.
//
// The module is a package, NAME/__init__.py, since Python would take a NAME.so beside a NAME.py
// for an extension module. Its own names begin with an underscore, which an op's never do.

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <filesystem>

#include "framework/host/text/strings.h"
#include "opforge/base/attr_kind.h"
#include "toolchain/wrappers/emitter.h"
#include "toolchain/wrappers/naming.h"
#include "toolchain/wrappers/python_doc.h"
#include "toolchain/wrappers/spelling.h"

namespace opforge::toolchain {
namespace {

constexpr char kImports[] = R"(
import os as _os
import typing as _typing

import opforge as _opforge
)";

constexpr char kAliases[] = R"(
if _typing.TYPE_CHECKING:
    import builtins as _builtins
    from collections.abc import Sequence as _Sequence

    from numpy.typing import ArrayLike as _ArrayLike
    from numpy.typing import DTypeLike as _DTypeLike

    class _DLPack(_typing.Protocol):
        def __dlpack__(self) -> _typing.Any: ...

    _Input: _typing.TypeAlias = _ArrayLike | _DLPack | _opforge.Tensor
    # An array, or an opforge.Tensor where the call adds a node to a graph.
    _Output: _typing.TypeAlias = _typing.Any
)";

std::string BytesLiteral(std::string_view text) {
  std::string literal = "b\"";
  for (const unsigned char c : text) {
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\') {
      literal += static_cast<char>(c);
    } else {
      StrAppend(&literal, "\\x",
                std::string{"0123456789abcdef"[c >> 4], "0123456789abcdef"[c & 15]});
    }
  }
  return literal + '"';
}

std::string Docstring(const Wrapper& wrapper) {
  const std::string escaped =
      absl::StrReplaceAll(PythonDoc(wrapper), {{"\\", "\\\\"}, {"\"", "\\\""}});
  std::string text = "        \"\"\"";
  for (const std::string_view line : Split(escaped, "\n")) {
    StrAppend(&text, line.empty() || text.back() != '\n' ? "" : "        ", line, "\n");
  }
  return text + "        \"\"\"\n";
}

class Definitions {
 public:
  explicit Definitions(const std::vector<Wrapper>& wrappers) {
    for (const Wrapper& wrapper : wrappers) {
      defined_.insert(wrapper.name);
      defined_.insert(wrapper.outputs.begin(), wrapper.outputs.end());
    }
  }

  std::string Of(const Wrapper& wrapper) const {
    const host::OpDef& op = *wrapper.op;
    std::string text, result = "_opforge.Operation | None";
    if (!op.outputs.empty() && op.outputs.back().is_mutable) {
      result = "_typing.Any";  // Only a node of a graph gives the new values.
    } else if (op.outputs.size() == 1) {
      result = OutputType(op.outputs[0]);
    } else if (op.outputs.size() > 1) {
      result = StrCat("_", wrapper.name, "_outputs");
      StrAppend(&text, "\n    class ", result, "(_typing.NamedTuple):\n");
      for (size_t i = 0; i < op.outputs.size(); ++i) {
        const std::string& name = wrapper.outputs[i];
        StrAppend(&text, "        ", name, ": ", OutputType(op.outputs[i]),
                  name == "count" || name == "index" ? "  # type: ignore\n" : "\n");
      }
    }
    StrAppend(&text, "\n    def ", wrapper.name, "(\n");
    for (const binding::Parameter& parameter : binding::ParametersOf(op)) {
      const std::string type = parameter.is_attr ? AttrType(op.attrs[parameter.index])
                               : op.inputs[parameter.index].is_list() ? "_Sequence[_Input]"
                                                                      : "_Input";
      StrAppend(&text, "        ", wrapper.NameOf(parameter), ": ", type,
                parameter.is_required ? "" : " | None",
                parameter.has_default ? " = ...,\n" : ",\n");
    }
    StrAppend(&text, "        name: ", BuiltIn("str"), " | None = None,\n");
    return StrCat(text, "    ) -> ", result, ":\n", Docstring(wrapper));
  }

 private:
  std::string BuiltIn(const char* name) const {
    return StrCat(defined_.count(name) != 0 ? "_builtins." : "", name);
  }

  std::string OutputType(const host::ArgDef& output) const {
    return output.is_list() ? BuiltIn("list") + "[_Output]" : "_Output";
  }

  std::string ElementType(int32_t kind) const {
    switch (detail::ToAttrKind(kind)) {
      case OF_ATTR_INT:
        return BuiltIn("int");
      case OF_ATTR_FLOAT:
      case OF_ATTR_DOUBLE:
        return BuiltIn("float");
      case OF_ATTR_BOOL:
        return BuiltIn("bool");
      case OF_ATTR_STRING:
        return StrCat(BuiltIn("str"), " | ", BuiltIn("bytes"));
      case OF_ATTR_TYPE:
        return "_DTypeLike";
      case OF_ATTR_SHAPE:
        return StrCat("_Sequence[", BuiltIn("int"), " | None] | None");
      case OF_ATTR_TENSOR:
        return "_ArrayLike";
    }
    __builtin_unreachable();
  }

  std::string AttrType(const host::AttrDef& attr) const {
    return attr.is_list ? StrCat("_Sequence[", ElementType(attr.kind), "]")
                        : ElementType(attr.kind);
  }

  std::set<std::string> defined_;  // These hide the built-ins with their names.
};

std::string LoadStatement(const host::Library& library, const EmitOptions& options) {
  if (library.digest.empty()) return "\n_library: _typing.Any = _opforge.ops\n";
  std::error_code ignored;
  const std::filesystem::path plugin = library.path;
  const std::filesystem::path package =
      std::filesystem::absolute(options.folder + "/" + options.name, ignored);
  const std::filesystem::path relative =
      std::filesystem::proximate(plugin.parent_path(), package, ignored) / plugin.filename();
  return StrCat("\n_path = _os.path.join(_os.path.dirname(__file__), _os.fsdecode(",
                BytesLiteral(relative.native()), "))\n_library = _opforge.load_op_library(_path",
                library.prefix.empty() ? "" : StrCat(", prefix=\"", library.prefix, "\""), ")\n");
}

}  // namespace

Status EmitPython(const host::Library& library, const EmitOptions& options,
                  std::vector<GeneratedFile>* files) {
  const Language& python = *FindLanguage("python");
  if (!IsIdentifier(options.name) || IsKeyword(python, options.name)) {
    return errors::InvalidArgument("Python cannot import a module called '", options.name,
                                   "'. Choose another name with --name.");
  }
  const std::vector<Wrapper> wrappers = NameWrappers(library, python);
  std::string text = StrCat("# ", kGeneratedMark, "\n\"\"\"The ops of ", options.name, ".\"\"\"\n",
                            kImports, "\n__all__ = [\n");
  for (const Wrapper& wrapper : wrappers) StrAppend(&text, "    \"", wrapper.name, "\",\n");
  StrAppend(&text, "]\n", LoadStatement(library, options), kAliases);
  const Definitions definitions(wrappers);
  for (const Wrapper& wrapper : wrappers) text += definitions.Of(wrapper);
  if (!wrappers.empty()) text += "\nelse:\n";
  for (const Wrapper& wrapper : wrappers) {
    StrAppend(&text, "    ", wrapper.name, " = _library.", wrapper.name, "\n");
  }
  files->push_back({options.name + "/__init__.py", std::move(text)});
  return Status();
}

}  // namespace opforge::toolchain
