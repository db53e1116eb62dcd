#include "toolchain/compile/request.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "framework/host/cpu/cpu.h"
#include "framework/host/text/strings.h"
#include "toolchain/compile/files.h"

namespace opforge::toolchain {
namespace {

using Words = std::initializer_list<std::string_view>;

bool IsOneOf(std::string_view word, Words words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool StartsWithOneOf(std::string_view word, Words prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [word](std::string_view start) { return StartsWith(word, start); });
}

std::string ExtensionOf(const std::string& path) {
  const std::string name = NameOf(path);
  return name.substr(std::min(name.rfind('.'), name.size()));
}

bool IsSource(const std::string& path) {
  return IsOneOf(ExtensionOf(path), {".cc", ".cpp", ".cxx", ".c++", ".C", ".c", ".cu"});
}

// A flag, with its value if that may stand apart: "-Ia" and "-I a" are both {"-I", "a"}.
Status NextFlag(const Arguments& arguments, size_t* position, Arguments* flag) {
  const std::string& word = arguments[*position];
  const Words short_flags = {"-D", "-I", "-L", "-U", "-j", "-l", "-o"};
  const Words long_flags = {
      "-Xclang",   "-Xlinker", "-Xpreprocessor", "-idirafter", "-imacros", "-include", "-iquote",
      "-isysroot", "-isystem", "-mllvm",         "-target",    "-u",       "-z",       "--param",
      "--sysroot", "--output", "--jobs",         "--sanitize", "--pch",    "--cpu",    "--target"};
  const size_t equals = word.find('=');
  if (IsOneOf(word, short_flags) || IsOneOf(word, long_flags)) {
    if (++*position == arguments.size()) return errors::InvalidArgument(word, " needs a value.");
    *flag = {word, arguments[*position]};
  } else if (StartsWithOneOf(word, short_flags)) {
    *flag = {word.substr(0, 2), word.substr(2)};
  } else if (IsOneOf(word.substr(0, equals), long_flags)) {
    *flag = {word.substr(0, equals), word.substr(equals + 1)};
  } else {
    *flag = {word};
  }
  if (flag->back().empty()) return errors::InvalidArgument(word, " has an empty value.");
  return Status();
}

// Moves a flag that only nvcc knows to `request`, with its value. Says whether it was one.
bool TakeCudaFlag(const Arguments& arguments, size_t* position, BuildRequest* request) {
  const std::string& word = arguments[*position];
  const std::string name = word.substr(0, word.find('='));
  if (name == "--nvcc" && name != word) {
    request->cuda_flags.push_back(word.substr(name.size() + 1));
    return true;
  }
  const bool has_value =
      IsOneOf(name, {"-arch", "-code", "-gencode", "-maxrregcount", "-Xcompiler", "-Xptxas"});
  if (!has_value && !StartsWithOneOf(name, {"--expt-"}) &&
      !IsOneOf(name, {"-G", "-lineinfo", "--extended-lambda", "--use_fast_math"})) {
    return false;
  }
  request->cuda_flags.push_back(word);
  if (has_value && name == word && *position + 1 < arguments.size()) {
    request->cuda_flags.back() += "=" + arguments[++*position];
  }
  return true;
}

// nvcc objects to a second choice, so this is only for when the user has made none.
void AddCudaDefaults(Arguments* flags) {
  const auto is_standard = [](const std::string& flag) { return StartsWithOneOf(flag, {"-std="}); };
  if (std::none_of(flags->begin(), flags->end(), is_standard)) flags->push_back("-std=c++17");
}

// nvcc splits what it passes on at commas.
void AddHostFlagForCuda(const std::string& word, Arguments* flags) {
  flags->push_back("-Xcompiler=");
  for (const char c : word) flags->back() += c == ',' ? "\\," : std::string(1, c);
}

Status AddFile(const std::string& path, BuildRequest* request) {
  if (IsSource(path)) {
    request->sources.push_back(path);
  } else if (IsOneOf(ExtensionOf(path), {".o", ".a", ".so"}) ||
             NameOf(path).find(".so.") != path.npos) {
    request->link_flags.push_back(path);
  } else {
    return errors::InvalidArgument("'", path,
                                   "' is neither a source (.cc, .cpp, .cxx, .c, .cu) nor ",
                                   "something to link (.o, .a, .so).");
  }
  return Status();
}

void AddCompilerFlag(const Arguments& flag, BuildRequest* request) {
  const std::string& name = flag[0];
  if (IsOneOf(name, {"-I", "-iquote", "-isystem"})) request->include_folders.push_back(flag[1]);
  request->has_debug_info |= StartsWithOneOf(name, {"-g"});
  request->sanitized |= StartsWithOneOf(name, {"-fsanitize="});

  const bool link_only = IsOneOf(name, {"-L", "-l", "-Xlinker", "-s", "-u", "-z", "-rdynamic"}) ||
                         StartsWithOneOf(name, {"-Wl,", "-fuse-ld=", "-shared", "-static-"});
  const bool compile_only = StartsWithOneOf(name, {"-D", "-I", "-U", "-i", "-std=", "-Xclang"});
  const bool c_only = StartsWithOneOf(name, {"-std="}) && name.find("++") == name.npos;
  const bool cc_only = !c_only && StartsWithOneOf(name, {"-std=", "-stdlib="});
  if (!link_only && !cc_only) Append(&request->c_flags, flag);
  if (!link_only && !c_only) Append(&request->cc_flags, flag);
  if (IsOneOf(name, {"-D", "-I", "-U", "-include", "-isystem"}) ||
      (cc_only && StartsWithOneOf(name, {"-std=c++"}))) {
    Append(&request->cuda_flags, flag);
  } else if (!link_only && !c_only &&
             !StartsWithOneOf(name, {"-std=", "-Wpedantic", "-pedantic"})) {
    for (const std::string& word : flag) AddHostFlagForCuda(word, &request->cuda_flags);
  }
  if (link_only || !compile_only) Append(&request->link_flags, flag);
}

// The SDK needs C++17, which compiles nearly all that was written for an earlier standard.
std::string StandardFlag(const std::string& flag) {
  std::string standard = flag.substr(flag.find('=') + 1);
  const size_t pluses = standard.find("++");
  if (pluses != standard.npos &&
      IsOneOf(standard.substr(pluses + 2), {"98", "03", "0x", "11", "1y", "14"})) {
    standard.replace(pluses + 2, 2, "17");
  }
  return "-std=" + standard;
}

Status AddTarget(const std::string& target, BuildRequest* request) {
  if (IsOneOf(target, {"aarch64", "x86-64"})) {
    request->target = target == host::NameOf(host::CpuLevel::kBaseline) ? "" : target;
  } else if (target.find('-') != target.npos) {
    AddCompilerFlag({"--target=" + target}, request);  // This is one of clang's triples.
  } else {
    return errors::InvalidArgument("--target takes aarch64 or x86-64, but got '", target, "'.");
  }
  return Status();
}

Status AddFlag(const Arguments& flag, BuildRequest* request) {
  const std::string& name = flag[0];
  const std::string& value = flag.back();
  if (IsOneOf(name, {"-o", "--output"})) {
    request->output = value;
  } else if (IsOneOf(name, {"-j", "--jobs"})) {
    if (!ParseNumber(value, &request->jobs) || request->jobs < 1) {
      return errors::InvalidArgument(name, " needs a number above 0, but got '", value, "'.");
    }
  } else if (name == "--cpu") {
    request->cpus = value;
  } else if (name == "--target") {
    return AddTarget(value, request);
  } else if (name == "--explain") {
    request->explain = true;
  } else if (name == "--compile-commands") {
    return errors::InvalidArgument(name, " is an option of the command `opforge build` only.");
  } else if (name == "--debug") {
    for (const char* added : {"-O0", "-g", "-DOPFORGE_DEBUG"}) AddCompilerFlag({added}, request);
  } else if (name == "--sanitize") {
    if (!IsOneOf(value, {"address", "undefined", "address,undefined", "undefined,address"})) {
      return errors::InvalidArgument(
          "--sanitize takes address, undefined or address,undefined, but got '", value, "'.");
    }
    AddCompilerFlag({"-fsanitize=" + value}, request);
    for (const char* added : {"-fno-sanitize-recover=all", "-fno-omit-frame-pointer", "-g"}) {
      AddCompilerFlag({added}, request);
    }
  } else if (name == "--pch") {
    if (!IsOneOf(value, {"auto", "on", "off"})) {
      return errors::InvalidArgument("--pch takes auto, on or off, but got '", value, "'.");
    }
    request->pch = value == "auto" ? PchMode::kAuto : value == "on" ? PchMode::kOn : PchMode::kOff;
  } else if (name == "-l" && value.find("tensorflow_framework") != value.npos) {
    // A TensorFlow op's build line names this library, which a plugin has no use for.
  } else if (StartsWithOneOf(name, {"-std=", "--std="})) {
    AddCompilerFlag({StandardFlag(name)}, request);
  } else if (IsOneOf(name, {"-", "-c", "-E", "-S"}) || StartsWithOneOf(name, {"-M", "-x"})) {
    return errors::InvalidArgument(name, " cannot be used here, as it changes what the compiler ",
                                   "reads or writes. Run the compiler with `opforge flags`.");
  } else {
    AddCompilerFlag(flag, request);
  }
  return Status();
}

}  // namespace

bool IsCSource(const std::string& path) { return ExtensionOf(path) == ".c"; }

bool IsCudaSource(const std::string& path) {
  return ExtensionOf(path) == ".cu" ||
         ExtensionOf(path.substr(0, path.size() - ExtensionOf(path).size())) == ".cu";
}

Status ParseBuildArguments(const Arguments& arguments, const std::string& opforge_include_folder,
                           BuildRequest* request) {
  *request = {};
  // These let loops vectorise, and change no arithmetic: unlike -ffast-math, they keep NaN,
  // infinities, signed zeros and the order of operations. Without the last one, a * b + c would be
  // rounded differently at each CPU level.
  request->c_flags = {"-O3", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"};
  Append(&request->c_flags,
         {"-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections", "-pipe"});
  request->cc_flags = request->c_flags;
  Append(&request->cc_flags, {"-std=c++17", "-fvisibility-inlines-hidden", "-isystem",
                              opforge_include_folder + "/opforge/libm"});
  request->cuda_flags = {"--expt-relaxed-constexpr", "-Xcompiler=-O2,-fPIC,-fvisibility=hidden"};
  request->link_flags = {"-shared", "-pthread", "-Wl,--gc-sections"};

  for (size_t i = 0; i < arguments.size(); ++i) {
    if (TakeCudaFlag(arguments, &i, request)) continue;
    if (StartsWithOneOf(arguments[i], {"-"})) {
      Arguments flag;
      OPFORGE_RETURN_IF_ERROR(NextFlag(arguments, &i, &flag));
      OPFORGE_RETURN_IF_ERROR(AddFlag(flag, request));
    } else {
      OPFORGE_RETURN_IF_ERROR(AddFile(arguments[i], request));
    }
  }
  AddCompilerFlag({"-I", opforge_include_folder}, request);
  AddCudaDefaults(&request->cuda_flags);

  if (request->sources.empty()) return errors::InvalidArgument("No source file was given.");
  if (IsSource(request->output) || IsOneOf(ExtensionOf(request->output), {".h", ".hpp"})) {
    return errors::InvalidArgument("The output '", request->output,
                                   "' is named like a source file. Give it a name ending in .so.");
  }
  return Status();
}

}  // namespace opforge::toolchain
