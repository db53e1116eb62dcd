// Docs that gofmt would rewrite, or javac refuse, if they were copied into a comment as they are.

#include "opforge/op.h"

REGISTER_OP("Heading").Doc("A title\n\nOld Style Heading\n\nText.\n\n# New style\n\nText.");
REGISTER_OP("Lists").Doc("Text.\n\n  * one\n  * two\n\n1) first\n2) second");
REGISTER_OP("FlushList").Doc("- one.\n\n- one\n- two.\n\n1. first\n2. second.");
REGISTER_OP("Quotes").Attr("s: string = ''").Doc("Has ``two'' quotes.\n\n[link]: https://a.b/c.");
REGISTER_OP("Directives").Doc("+build ignore\n\ngo:generate false\n+build linux.");
REGISTER_OP("Code").Doc("Text:\n\nfunc f() {\n\treturn\n}\n\n\n\nAfter blank lines.");
REGISTER_OP("Escapes").Doc("C:\\users \\u00 {@link x} @param <b> &nbsp é€😀 /**/.");
REGISTER_OP("Silent").Deprecated(1, "");
REGISTER_OP("Locals")
    .Input("opforge: int32")
    .Input("node: int32")
    .Input("op: int32")
    .Output("option: int32")
    .Output("toString: int32")
    .Attr("options: int = 1")
    .Attr("attr: int = 1")
    .Attr("string: string");
