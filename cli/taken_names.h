// The names that a new project's package cannot have. Each list has a space around every name.

#ifndef OPFORGE_CLI_TAKEN_NAMES_H_
#define OPFORGE_CLI_TAKEN_NAMES_H_

#include <string_view>

namespace opforge::cli {

// Python could not import a package with one of these names, or the project needs them itself.
inline constexpr std::string_view kReservedNames =
    " and as assert async await break class continue def del dist elif else except finally for "
    "from global if import in is lambda nonlocal not np ops or pass raise return tests try "
    "while with yield ";

// A package with one of these names would hide a module of Python's, or be hidden by it.
inline constexpr std::string_view kStandardModules =
    " abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit "
    "audioop base64 bdb binascii bisect builtins bz2 calendar cgi cgitb chunk cmath cmd code "
    "codecs codeop collections colorsys compileall compression concurrent configparser "
    "contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm "
    "decimal difflib dis distutils doctest email encodings ensurepip enum errno faulthandler "
    "fcntl filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass "
    "gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp "
    "importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging "
    "lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt "
    "multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse os "
    "ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix "
    "posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue "
    "quopri random re readline reprlib resource rlcompleter runpy sched secrets select "
    "selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd "
    "sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct "
    "subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios "
    "test textwrap this threading time timeit tkinter token tokenize tomllib trace traceback "
    "tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uu uuid venv "
    "warnings wave weakref webbrowser winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile "
    "zipimport zlib zoneinfo ";

// The same for the libraries that ops are used with, and for those that they import.
inline constexpr std::string_view kLibraries =
    " absl attr cupy datasets flax google grpc h5py hatchling jax jaxlib keras matplotlib "
    "ml_dtypes mlx numba numpy onnx onnxruntime onnxscript opforge optax packaging pandas pip "
    "pluggy pytest ray requests safetensors scipy setuptools sklearn sympy tensorflow "
    "tokenizers torch torchaudio torchgen torchvision tqdm transformers triton tvm "
    "typing_extensions vllm wheel yaml ";

}  // namespace opforge::cli

#endif  // OPFORGE_CLI_TAKEN_NAMES_H_
